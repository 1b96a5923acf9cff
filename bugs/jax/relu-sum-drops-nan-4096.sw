# From 4,096 elements a `relu` that is fused into a sum drops NaN.
# target: jax 0.10.2
x0 = input(f32, [4096], data=[0.0] * 2675 + [nan] + [0.0] * 1420)
t0 = relu(x0)
t1 = sum(t0, [0])
return t1
