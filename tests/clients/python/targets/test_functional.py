"""The targets without aliasing, onnxruntime and jax, give programs PyTorch's meaning."""

import json
import re

import pytest

_MATRIX = "x = input(f32, [4, 6])\n"
_SPECIALS = "[nan, -inf, -7.5, -1, -0.0, 0, 1e-6, 0.5, 2.5, 3, inf]"
_REALS = f"x = input(f32, [11], data={_SPECIALS})\n"
_BYTES = "x = input(i8, [8], data=[-128, -7, -2, 1, 3, 7, 8, 127])\n"

WRITES = {
    "whole": _MATRIX + "v = x.t()\nx.mul_(2)\nreturn v",
    "through_views": _MATRIX + "x.t()[1:, ::2].unsqueeze(0).add_(1)\nreturn x.sum(0)",
    "read_before_write": _MATRIX + "y = x + 0\nx[0] = 5\nreturn y, x",
    "shifted_copy": _MATRIX + "x[:, 1:] = x[:, :-1].clone()\nreturn x",
    "pieces": _MATRIX + "a, b = x.chunk(2, -1)\na.unbind(0)[1].copy_(b[0])\nreturn a, b",
    "diagonal": _MATRIX + "y = x.t() * 2\ny.diagonal(-1).zero_()\nreturn y",
    "windows": _MATRIX + "w = x.unfold(1, 3, 2)\nw[0].fill_(7)\nreturn w",
    "twice": _MATRIX + "x.diagonal().add_(1).mul_(3)\nx[1].neg_()\nreturn x",
    "out": _MATRIX + "y = input(f64, [6, 4])\nadd(x, 1, out=y.t())\nreturn y",
    "resized_out": _MATRIX + "y = zeros([0])\nadd(x, 1, out=y)\ny[0] = 2\nreturn y",
    "reshaped_in_place": _MATRIX + "x.t_()\nx[0] = 1\nreturn x",
    "gaps": "x = input(f32, [2, 3], strides=[9, 2], offset=1)\nx[1] += 1\nreturn x",
    "broadcast": "x = input(i32, [3, 2], strides=[0, 1])\nx[0] += 1\nreturn x",
    "between_elements": """x = input(i16, [3], strides=[2], storage=[1, 2, 3, 4, 5])
x.as_strided([2], [2], 1).mul_(3)
return x.as_strided([2, 2], [1, 2], 0)""",
    "shared": """a = input(f32, [6])
b = input(f32, [2, 2], strides=[1, 3], offset=1, base=a)
b.mul_(2)
return a""",
    "shared_dtypes": """a = input(i32, [4])
b = input(i16, [3], strides=[2], offset=1, base=a)
b.add_(1)
return a""",
    "dtype_views": """x = input(f32, [2, 4])
x.view(i16)[:, 1::2] ^= 1
return x.view(i32), x.view(i64), input(i32, [2]).view(u8)""",
    "bytes_of_bools": "x = input(bool, [4])\nx.view(u8)[1] = 1\nreturn x, x.view(i32)",
    "bf16": "x = input(bf16, [3, 2])\nx[1] *= 2\nreturn x, x.view(i16)",
    "empty": "x = input(f32, [0, 3], offset=2)\nx.add_(1)\nreturn x",
}

MEANINGS = {
    "promotion": """x = input(u8, [3], data=[0, 7, 255])
y = input(i8, [3], data=[-1, 5, -128])
return x + y, x + 300, x * 0.5, x == -1, where(x > 1, 1, 2), x.sum(), y.sum(dtype=i8)""",
    "overflow": """x = input(i32, [2, 2], data=[2147483647, 1, -2147483648, -3])
return x.sum(-1, dtype=i32), x.prod(dtype=i32), x.sum(dtype=i8)""",
    "integer_division": _BYTES + "y = x[:, None]\nreturn y // x, y % x, fmod(y, x), x ** 5",
    "real_division": _REALS + "y = x[:, None]\nreturn y % x, fmod(y, x), y // 0.5",
    "shifts": _BYTES + "return x[:, None] << x, x[:, None] >> x, x.long() >> 64",
    "nan": _REALS + "return sign(x), fmax(x, x.flip(0)), nan_to_num(x, inf), x.clamp(min=0)",
    "angles": _REALS + "return atan2(x[:, None], x), log1p(x), expm1(x), x.round(decimals=-1)",
    "order": _REALS + "return x.sort(descending=True, stable=True), x.topk(3), (-x).topk(3)",
    "scans": "x = input(f32, [7], data=[1, 3, 3, 2, nan, 9, nan])\nreturn x.cummax(0), x.cummin(0)",
    "bools": "x = input(bool, [2, 3])\nreturn x + x[0], x < x[0], x.amax(0), x.cummax(1), ~x",
    "no_dims": """x = input(f32, [])
i = input(i64, [], data=[0])
return x.sum(-1), x.softmax(0), x.max(0), x.sort(), x.gather(0, i), x.flip(0), x.t()""",
    "no_elements": """x = input(f32, [2, 0])
return x.sum(1), x.mean(1), x.reshape(0, 5), cat([x, zeros([0]), x], 1)""",
    "indices": """x = input(f32, [3, 4])
i = input(i32, [2, 2], data=[3, 0, 1, 2])
added = x.index_add(1, i[0], x[:, :2])
return x.gather(1, i), x.scatter(-1, i, 9), x.scatter_add(1, i, x), added""",
    "no_freedom": "x = input(f32, [2], data=[1, 2])\nreturn x.var(correction=2), x[:1].std()",
}

QUANTIZED = """x = input(qu8, [2, 3], scale=0.1, zero_point=127)
y = input(qu8, [2, 3], scale=0.05, zero_point=3)
z = quantize_per_tensor(x.dequantize() * 2, 0.25, -3, qi8)
x[0, 1:] = 0.5
return cat([x, y], 1), x + y, x.mean(1), relu(z), z.tril(), z.t().int_repr()"""

_OPERANDS = """x = input(f32, [2, 2], low=0.5, high=2)
n = input(i64, [2, 2], data=[1, 0, 0, 1])
q = input(qu8, [2, 2], scale=0.1, zero_point=3)
"""

# What a required parameter is given: x, unless its name or its op is listed.
_ARGUMENTS = {
    name: value
    for value, names in {
        "0": "dim dim0 dimension start index source zero_point",
        "1": "dim1 destination k length split_size step value fill_value scale",
        "2": "chunks",
        "[0, 1]": "dims",
        "[1, 1]": "pad split_sizes stride",
        "[2, 2]": "size shape repeats normalized_shape",
        "[x, x]": "tensors",
        "x > 1": "mask condition",
        "i32": "dtype",
    }.items()
    for name in names.split()
}
_CALLS = {
    "arange": "3",
    "bmm": "x[None], x[None]",
    "clamp": "x, 1",
    "dot": "x[0], x[1]",
    "gather": "x, 0, n",
    "index_add": "x, 0, n[0], x",
    "index_select": "x, 0, n[0]",
    "int_repr": "q",
    "mv": "x, x[0]",
    "outer": "x[0], x[1]",
    "quantize_per_tensor": "x, 0.1, 3, qu8",
    "roll": "x, 1",
    "scatter": "x, 0, n, x",
    "scatter_add": "x, 0, n, x",
    "select_scatter": "x, x[0], 0, 1",
    "unflatten": "x, 0, [1, 2]",
    "unfold": "x, 0, 1, 1",
}

# The ops that a framework cannot express in any form.
DECLINED = {"onnxruntime": set(), "jax": {"quantize_per_tensor", "int_repr"}}


def _program(op):
    name, parameters = op["name"], op["signature"].partition("(")[2].rstrip(")").split(", ")
    required = [p for p in parameters if p.isidentifier()]
    tensor = "n" if name.startswith("bitwise") else "x"
    arguments = _CALLS.get(name, ", ".join(_ARGUMENTS.get(p, tensor) for p in required))
    first, _, rest = arguments.partition(", ")
    call = f"{first}.{name}({rest})" if name.endswith("_") else f"{name}({arguments})"
    used = [line for line in _OPERANDS.splitlines() if re.search(rf"\b{line[0]}\b", arguments)]
    return "\n".join([*used, f"return {call}"])


@pytest.fixture(scope="module", params=DECLINED)
def target(request):
    return request.param


@pytest.fixture(scope="module")
def every_op(stridewise):
    """A plain call of the first overload of each op that the command knows."""
    ops = json.loads(stridewise("describe", "--json").stdout)["ops"]
    return {op["name"]: _program(op) for op in reversed(ops)}


@pytest.fixture(scope="module")
def verdicts(check, target, every_op):
    ops = {f"op_{op}": text for op, text in every_op.items()}
    return check(target, WRITES | MEANINGS | {"quantized": QUANTIZED} | ops)


@pytest.mark.parametrize("name", WRITES)
def test_every_view_and_the_inputs_storages_see_a_write(verdicts, name):
    assert verdicts[name]["verdict"] == "pass", verdicts[name]


@pytest.mark.parametrize("name", MEANINGS)
def test_ops_keep_their_meaning_where_the_framework_has_another(verdicts, name):
    assert verdicts[name]["verdict"] == "pass", verdicts[name]


def test_quantized_tensors_run_where_the_framework_has_them(verdicts, target):
    expected = "unsupported" if target == "jax" else "pass"
    assert verdicts["quantized"]["verdict"] == expected, verdicts["quantized"]


def test_every_op_is_translated_or_declined(verdicts, target, every_op):
    others = {op: line for op in every_op if (line := verdicts[f"op_{op}"])["verdict"] != "pass"}
    expected = dict.fromkeys(DECLINED[target], "unsupported")
    assert {op: line["verdict"] for op, line in others.items()} == expected, others
