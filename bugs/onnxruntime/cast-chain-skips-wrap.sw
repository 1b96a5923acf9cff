# Casts from float to int64 to int32 are joined into one, which does not wrap.
# target: onnxruntime 1.32.0
x0 = input(f32, [1], data=[-4000000000.0])
t0 = to(x0, i64)
t1 = to(t0, i32)
return t1
