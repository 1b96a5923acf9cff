# The pattern that joins `matmul` and `add` ignores `alpha`.
# target: torch-inductor 2.14.1
x0 = input(f32, [2, 2], data=[0.0, 0.0, 0.0, 1.0])
t0 = matmul(x0, x0)
t1 = add(t0, x0, alpha=0)
return t1
