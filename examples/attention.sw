# Causal self-attention for two heads, written as PyTorch code is.
#
#   stridewise run examples/attention.sw
#   stridewise plan examples/attention.sw
heads, length, width = 2, 4, 3

# One projection holds queries, keys and values side by side. Its values are drawn from --seed.
qkv = input(f32, [length, 3 * heads * width])
q, k, v = qkv.view(length, 3, heads, width).permute(1, 2, 0, 3)

future = ones([length, length], dtype=bool).triu(1)
scores = (q @ k.mT / math.sqrt(width)).masked_fill(future, -inf)
weights = F.softmax(scores, dim=-1)
return (weights @ v).transpose(0, 1).reshape(length, -1), weights[0]
