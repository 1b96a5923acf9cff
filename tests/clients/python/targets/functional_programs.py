"""Programs that a target without aliasing must get right, by name."""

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
return x.view(i32), x.view(u8), x.view(i64)""",
    "bytes_of_bools": "x = input(bool, [4])\nx.view(u8)[1] = 1\nreturn x, x.view(i32)",
    "bf16": "x = input(bf16, [3, 2])\nx[1] *= 2\nreturn x, x.view(i16)",
    "empty": "x = input(f32, [0, 3], offset=2)\nx.add_(1)\nreturn x",
}

MEANINGS = {
    "promotion": """x = input(u8, [3], data=[0, 7, 255])
y = input(i8, [3], data=[-1, 5, -128])
return x + y, x + 300, x * 0.5, x == -1, where(x > 1, 1, 2), x.sum(), y.sum(dtype=i8)""",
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
    "no_freedom": "x = input(f32, [2], data=[1, 2])\nreturn x.var(correction=2), x[:1].std()",
}
