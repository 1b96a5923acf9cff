# LogSoftmax of doubles clamps a sum of NaN to 1e-20.
# target: onnxruntime 1.32.0
x0 = input(f64, [2], data=[0.0, nan])
t0 = log_softmax(x0, 0)
return t0
