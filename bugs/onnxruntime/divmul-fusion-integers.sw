# DivMulFusion turns `(1 / a) * b` into `b / a` for integers too.
# target: onnxruntime 1.32.0
x0 = input(i64, [1], data=[-2])
t0 = floor_divide(1, x0)
return t0
