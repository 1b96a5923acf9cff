# From 4,096 elements, 8-bit arithmetic that is fused into a reduction does not wrap.
# target: jax 0.10.2
x0 = input(i8, [4096], data=[-127] + [0] * 4095)
x1 = input(i8, [4096], data=[2] + [0] * 4095)
t0 = sub(x0, x1)
t1 = amax(t0)
return t1
