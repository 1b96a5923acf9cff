# ReduceLogSumExp returns an infinity though there is a NaN.
# target: onnxruntime 1.32.0
x0 = input(f32, [2], data=[inf, nan])
t0 = logsumexp(x0, 0)
return t0
