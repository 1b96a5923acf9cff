# ReduceSum of int64 rounds to a double's 53 bits.
# target: onnxruntime 1.32.0
x0 = input(i64, [1], data=[-8335116322664820672])
t0 = sum(x0, 0)
return t0
