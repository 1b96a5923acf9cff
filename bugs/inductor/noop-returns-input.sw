# Constant folding drops `x + 0` and `x * 1`, so the result is the input's own storage.
# target: torch-inductor 2.16.0
x0 = input(f32, [1], data=[0.0])
t0 = add(x0, 0.0)
return t0
