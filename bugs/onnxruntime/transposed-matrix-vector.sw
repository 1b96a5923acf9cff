# MatmulTransposeFusion loses the transpose when the other operand is a vector.
# target: onnxruntime 1.32.0
x0 = input(f32, [2], data=[0.0, 1.0])
x1 = input(f32, [2, 2], data=[0.0, 0.0, 1.0, 0.0])
t0 = t(x1)
t1 = matmul(t0, x0)
return t1
