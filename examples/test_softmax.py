"""How a kernel's author tests it. The first test fails, on purpose.

pytest examples/test_softmax.py
"""

import torch
from stridewise.testing import check

SOFTMAX = """
x = input(one_of(f32, f64), [dim(1, 32), dim(1, 300)], strides="any")
return softmax(x, dim=-1)
"""


def hasty_softmax(x: torch.Tensor) -> torch.Tensor:
    """Walks each row as a kernel would, and takes its elements to be adjacent."""
    rows, columns = x.shape
    result = torch.empty(rows, columns, dtype=x.dtype)
    for i in range(rows):
        row = x.as_strided([columns], [min(x.stride(1), 1)], x[i].storage_offset())
        exponentials = torch.exp(row - row.max())
        result[i] = exponentials / exponentials.sum()
    return result


def careful_softmax(x: torch.Tensor) -> torch.Tensor:
    return hasty_softmax(x.contiguous())


def test_hasty_softmax() -> None:
    check(hasty_softmax, SOFTMAX)


def test_careful_softmax() -> None:
    check(careful_softmax, SOFTMAX)
