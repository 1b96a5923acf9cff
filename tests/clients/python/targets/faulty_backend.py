"""A backend for torch.compile with one fault for each of a few ops, unless $MENDED is set."""

import os

import torch


def faulty(graph, inputs):
    ops = set() if os.environ.get("MENDED") else {node.target for node in graph.graph.nodes}
    if torch.cos in ops:
        raise NotImplementedError("no lowering for buf12 in /tmp/a1b2/graph.py\nand much more")
    if torch.log in ops:
        os.abort()
    first_sizes = [value.node.hint for value in inputs if isinstance(value, torch.SymInt)]

    def run(*arguments):
        outputs = graph(*arguments)
        tensors = [argument for argument in arguments if torch.is_tensor(argument)]
        sizes = [argument for argument in arguments if isinstance(argument, int)]
        if torch.sin in ops and tensors[0].flatten()[0] < 0:
            os.abort()
        if torch.neg in ops or (torch.sum in ops and sizes != first_sizes):
            return [output + 1 for output in outputs]
        if torch.abs in ops:
            return tensors
        if torch.ceil in ops:
            return [output.double() for output in outputs]
        if torch.floor in ops:
            tensors[0].zero_()
        if torch.trunc in ops:
            return [output.t().contiguous().t() for output in outputs]
        return outputs

    return run
