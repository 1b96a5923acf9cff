"""What targets share in naming the cause of a finding. Findings with one cause are one report."""

from __future__ import annotations

import math
import re

from stridewise.targets import script
from stridewise.targets.messages import Answer, Element, Finding
from stridewise.targets.program import Program

# The minimizer leaves these where any op of their kind would do.
_FILLERS = {"neg", "abs", "add", "sum", "flip", "clone", "full", "zeros", "zero", "fill", "copy"}

_PARTICULARS = (
    (r"<.*>", "<...>"),
    (r"\(operand types .*", ""),
    (r"\btorch\.\w+\d+\b|\btorch\.bool\b", "DTYPE"),
    (r"[(\[][-\d, ]*[)\]]", "[...]"),
    (r"(?<![\w.])-?\d+(\.\d+)?\b", "N"),
)


def shows(finding: Finding, answer: Answer) -> bool:
    """Whether an answer to the finding's program may still have its fault."""
    if answer.outcome != "finished":
        return True
    program = finding.program
    due = [(tensor.dtype, tensor.shape) for tensor in program.outputs]
    if [(o.dtype, tuple(o.shape)) for o in answer.outputs if o.data is not None] != due:
        return True
    if finding.element is None:
        return finding.verdict == "wrong_result"
    return not _is_right(finding.element, _value(finding.element, program, answer))


def by_symptom(finding: Finding) -> str:
    """For want of anything better: the message of an error, or else the ops that matter."""
    if finding.verdict == "error":
        line = finding.message.partition("\n")[0]
        for pattern, replacement in _PARTICULARS:
            line = re.sub(pattern, replacement, line)
        return line.strip()
    return f"{finding.verdict} in {telling_ops(finding.program)}"


def telling_ops(program: Program) -> str:
    """Such as "remainder on floats"."""
    nodes = [n for n in program.nodes if not n.aliases or "dtype" in n.args] or program.nodes
    nodes = [node for node in nodes if node.op not in _FILLERS] or nodes
    is_float = any(t.dtype.is_float for node in nodes for t in node.operands or node.results)
    ops = " and ".join(sorted({node.op for node in nodes}))
    return f"{ops} on {'floats' if is_float else 'integers'}"


def _value(element: Element, program: Program, answer: Answer) -> float:
    if element.output is None:
        storage = program.inputs[element.input or 0].storage
        data, position = (answer.storages or program.runs[0])[storage], element.index[0]
    else:
        output = answer.outputs[element.output]
        data = output.data or b""
        position = sum(i * math.prod(output.shape[d + 1 :]) for d, i in enumerate(element.index))
    dtype = element.dtype
    return script.decode(dtype, data[position * dtype.size : (position + 1) * dtype.size])[0]


def _is_right(element: Element, value: float) -> bool:
    if math.isnan(value):
        return element.nan or element.low is None
    low, high = element.low, element.high
    return low is not None and high is not None and low <= value <= high
