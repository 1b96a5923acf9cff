# The variance of a single NaN is folded to 0.
# target: torch-inductor 2.16.0
x0 = input(f32, [1], data=[nan])
t0 = var(x0, False)
return t0
