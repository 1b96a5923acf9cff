# The vectorized `remainder` is `a - floor(a / b) * b`, which fails for a large quotient.
# target: torch-inductor 2.16.0
x0 = input(f32, [2], data=[0.0, 1.0])
x1 = input(f32, [2], data=[0.0, -1e-39])
t0 = remainder(x0, x1)
return t0
