# A pattern for `softmax` indexes the shape of a 0-d tensor.
# target: torch-inductor 2.16.0
x0 = input(f32, [], data=[0.0])
t0 = softmax(x0, 0)
t1 = softmax(t0, -1)
return t1
