# The fused quantized Add corrupts memory on an empty tensor.
# target: onnxruntime 1.32.0
x0 = input(qu8, [0], scale=1.0, zero_point=0, data=[])
x1 = input(qu8, [0], scale=1.0, zero_point=0, data=[])
t0 = transpose(x1, 0, 0)
t1 = add(x0, t0)
return t1
