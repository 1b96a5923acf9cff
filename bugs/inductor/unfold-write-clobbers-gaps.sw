# A write through `unfold` with a step also zeroes the elements between the windows.
# target: torch-inductor 2.16.0
x0 = input(f32, [2], data=[0.0, 1.0])
t0 = unfold(x0, 0, 1, 2)
zero_(t0)
return t0
