# A write through `broadcast_to` is carried back as a difference, which cancels for large values.
# target: torch-inductor 2.16.0
x0 = input(f32, [1], data=[-5e+33])
t0 = broadcast_to(x0, [1])
elu_(t0)
return t0
