# A vectorized `prod(dtype=bool)` after a mixed-dtype `clamp` gives True for a zero.
# target: torch-inductor 2.16.0
x0 = input(i64, [2, 2], data=[0, 0, 1, 1])
x1 = input(f16, [1, 2, 2], data=[0.0, 0.0, 0.0, 1.0])
t0 = prod(x0, 1)
t1 = clamp(x1, max=t0)
t2 = prod(t1, 0)
t3 = prod(t2, 1, dtype=bool)
return t3
