# Two tensors are joined and cut into three equal parts. Only sizes that divide exactly come out.
#
#   stridewise fuzz examples/templates/split_softmax.sw --target cpu --programs 2000
#   stridewise gen examples/templates/split_softmax.sw --programs 5 --out programs
n = dim(16, 2048, multiple_of=16)
k = dim(0, 300)
require(n * k <= 100000)
t = one_of(f16, bf16, f32)
x = input(t, [n, 2 * k + 1], strides="any")
y = input(t, [n, dim(1, 64)])
a, b, c = split(cat([x, y], 1), sections=3, dim=-1)
return softmax(a + c, dim=one_of(0, -1))
