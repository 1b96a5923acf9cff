# ExpandElimination takes an expansion from 1 to 0 for no change.
# target: onnxruntime 1.32.0
x0 = input(f32, [1], data=[0.0])
t0 = neg(x0)
t1 = broadcast_to(t0, [0])
t2 = neg(t1)
return t2
