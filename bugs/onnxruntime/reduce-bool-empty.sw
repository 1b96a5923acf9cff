# ReduceMin and ReduceMax refuse an empty bool tensor, which the standard defines.
# target: onnxruntime 1.32.0
x0 = input(f32, [0], data=[])
t0 = all(x0)
return t0
