# From 4,096 elements a maximum drops NaN.
# target: jax 0.10.2
x0 = input(f32, [4096], data=[0.0] * 1006 + [nan] + [0.0] * 3089)
t0 = amax(x0)
return t0
