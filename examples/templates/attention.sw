# Causal attention over a packed projection, at any size and in any layout with contiguous rows.
#
#   stridewise fuzz examples/templates/attention.sw --target cpu --programs 500
batch, heads, length = dim(1, 3), dim(1, 8), dim(1, 300)
width = one_of(16, 32, 64, dim(1, 40))
t = one_of(f32, f16, bf16)

qkv = input(t, [batch, length, 3 * heads * width], strides="last_contiguous")
q, k, v = qkv.unflatten(-1, (3, heads, width)).permute(2, 0, 3, 1, 4)

future = ones([length, length], dtype=bool).triu(1)
scores = (q @ k.mT * width**-0.5).masked_fill(future, -inf)
return (F.softmax(scores, dim=-1) @ v).transpose(1, 2).reshape(batch, length, -1)
