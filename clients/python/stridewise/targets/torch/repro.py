"""Writes repro.py, which needs only PyTorch."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

import torch

from stridewise.targets import script
from stridewise.targets.isolation import DiedError
from stridewise.targets.messages import Element, Finding
from stridewise.targets.program import DType, Program
from stridewise.targets.torch.runtime import THREADS, Runtime
from stridewise.targets.torch.source import DTYPES, tuple_text, write_inputs
from stridewise.targets.torch.tensors import Subject

_IN_DOUBLE = "[t.double() if t.is_floating_point() else t for t in inputs()]"


def write_repro(finding: Finding, runtime: Runtime, description: str, compiler: str | None) -> str:
    """`compiler` is the expression that compiles `f`, or None to test eager PyTorch."""
    program = finding.program
    subject = Subject(program, runtime.device, traceable=compiler is not None)
    source = subject.source
    definitions = [source.text, _define_inputs("inputs", program, subject, source.integers)]
    steps = [f"torch.set_num_threads({THREADS})"] * (runtime.device == "cpu")
    if compiler is not None:
        steps.append(f"compiled = {compiler}")
        if program.other_shapes is not None:
            other = program.other_shapes
            definitions.append(
                _define_inputs("first_inputs", other, subject, source.other_integers)
            )
            steps.append("compiled(*first_inputs())")
    steps += _check(finding, subject, runtime, "compiled" if compiler else "f")
    imports = ["import torch"] + ["import torch.nn.functional as F"] * (" F." in source.text)
    spaced = "\n\n\n".join([*definitions, "\n".join(steps)])
    return script.assemble(finding, description, imports, spaced)


def _define_inputs(name: str, program: Program, subject: Subject, integers: Sequence[int]) -> str:
    def flat(storage: int, dtype: DType) -> str:
        data = program.runs[0][storage]
        data += bytes(-len(data) % dtype.size)
        device = "" if subject.device == "cpu" else f", device={subject.device!r}"
        values = script.decode(dtype, data)
        if _needs_bits(program, storage, dtype, values):
            bits = script.elements(DType.U8, list(data))
            return f"torch.tensor({bits}, dtype=torch.uint8{device}).view({DTYPES[dtype]})"
        return f"torch.tensor({script.elements(dtype, values)}, dtype={DTYPES[dtype]}{device})"

    names = subject.source.inputs
    lines = write_inputs(program, names, flat)
    lines.append(f"return {tuple_text([*names, *map(str, integers)])}")
    return f"def {name}():\n" + textwrap.indent("\n".join(lines), "    ")


def _needs_bits(program: Program, storage: int, dtype: DType, values: Sequence[float]) -> bool:
    """A literal does not keep the bits of a NaN, which a view as another dtype shows."""
    is_reread = any(t.storage == storage and t.dtype is not dtype for t in program.tensors.values())
    return is_reread and any(value != value for value in values)


def _check(finding: Finding, subject: Subject, runtime: Runtime, callee: str) -> list[str]:
    if finding.element is not None:
        return _check_element(finding.element, subject, runtime, callee)
    if finding.verdict == "wrong_metadata":
        return _check_metadata(finding, subject, callee)
    if finding.verdict == "wrong_result":
        return _check_as_a_whole(subject, runtime, callee)
    if finding.verdict == "crash":
        return ["for _ in range(20):  # A stray write may show late.", f"    {callee}(*inputs())"]
    return ["f(*inputs())  # Eager mode runs it."] * (callee != "f") + [f"{callee}(*inputs())"]


def _output(program: Program, position: int, results: str) -> str:
    return results if len(program.outputs) == 1 else f"{results}[{position}]"


def _check_element(element: Element, subject: Subject, runtime: Runtime, callee: str) -> list[str]:
    program = subject.program
    if element.output is not None:
        index = str(list(element.index)) if element.index else ""
        body = [f"return {_output(program, element.output, 'fn(*args)')}{index}.item()"]
    else:
        storage = f"args[{element.input}].untyped_storage()"
        device = "" if subject.device == "cpu" else f", device={subject.device!r}"
        flat = f"torch.empty(0, dtype={DTYPES[element.dtype]}{device}).set_({storage})"
        body = ["fn(*args)", f"return {flat}[{element.index[0]}].item()"]
    lines = ["", "", "def element(fn, args):", *(f"    {line}" for line in body), "", ""]
    lines.append(f"got = element({callee}, inputs())")
    if callee != "f":
        lines += ['print("compiled:  ", got)', 'print("eager:     ", element(f, inputs()))']
    else:
        lines.append('print("eager:     ", got)')
    if element.output is not None and _has_f64_baseline(subject, runtime):
        lines.append(f'print("f64 inputs:", element(f, {_IN_DOUBLE}))')
    return [*lines, script.check(element, "got")]


def _has_f64_baseline(subject: Subject, runtime: Runtime) -> bool:
    """Whether the program means the same on dense f64 copies of its inputs, and runs on them."""
    program = subject.program
    sees_layout = any(
        node.op == "as_strided" or (node.op == "view" and "dtype" in node.args)
        for node in program.nodes
    )
    writes = any(node.write != "none" for node in program.nodes)
    is_plain = len(program.runs[0]) == len(program.inputs)
    is_plain &= all(tensor.is_row_major for tensor in program.inputs)
    narrow = any(t.dtype.is_float and t.dtype is not DType.F64 for t in program.inputs)
    if not narrow or sees_layout or (writes and not is_plain) or subject.source.integers:
        return False

    def attempt() -> Iterator[bool]:
        inputs: list[torch.Tensor] = subject.arguments(program.runs[0])[1]
        try:
            subject.function(*(t.double() if t.is_floating_point() else t for t in inputs))
        except Exception:
            return
        yield True

    try:
        return bool(list(runtime.running_apart(attempt)))
    except DiedError:
        return False


def _check_metadata(finding: Finding, subject: Subject, callee: str) -> list[str]:
    program = subject.program
    named = re.match(r"output (\d+) (?:has (\w+))?", finding.message)
    lines = ["args = inputs()", f"out = {callee}(*args)"]
    if named is None:
        return [*lines, f"assert len(out) == {len(program.outputs)}"]
    position, aspect = int(named[1]), named[2]
    due, out = program.outputs[position], _output(program, position, "out")
    long_strides = tuple(stride for stride, n in zip(due.strides, due.shape, strict=True) if n > 1)
    aspects = {
        "dtype": (f"{out}.dtype", DTYPES[due.dtype]),
        "shape": (f"tuple({out}.shape)", due.shape),
        "strides": (
            f"tuple(s for s, n in zip({out}.stride(), {out}.shape) if n > 1)",
            long_strides,
        ),
        "offset": (f"{out}.storage_offset()", due.offset),
    }
    if aspect in aspects:
        got, expected = aspects[aspect]
        complaint = f'f"got {aspect} {{got}}, expected {expected}"'
        return [*lines, f"got = {got}", f"assert got == {expected}, {complaint}"]
    other = re.search(r"with output (\d+)$", finding.message)
    others = [(f"args[{i}]", tensor) for i, tensor in enumerate(program.inputs)]
    if other is not None:
        others = [(f"out[{int(other[1])}]", program.outputs[int(other[1])])]
    for text, tensor in others:
        should = tensor.storage == due.storage
        complaint = f"{out} {'should' if should else 'should not'} share its storage with {text}"
        test = f"{out}.untyped_storage().data_ptr() {'==' if should else '!='} "
        lines += [f"assert {test}{text}.untyped_storage().data_ptr(), (", f'    "{complaint}")']
    return lines


def _check_as_a_whole(subject: Subject, runtime: Runtime, callee: str) -> list[str]:
    """For indices that do not fit the values beside them, where no one element is to blame."""
    if callee != "f":
        return ["torch.testing.assert_close(compiled(*inputs()), f(*inputs()), equal_nan=True)"]

    def observe() -> Iterator[str]:
        results = subject.function(*subject.arguments(subject.program.runs[0])[1])
        yield str([t.tolist() for t in ([results] if torch.is_tensor(results) else results)])

    (wrong,) = runtime.running_apart(observe)
    results = "[f(*inputs())]" if len(subject.program.outputs) == 1 else "f(*inputs())"
    return [
        f"got = str([t.tolist() for t in {results}])",
        f'assert got != "{wrong}", f"got {{got}}"',
    ]
