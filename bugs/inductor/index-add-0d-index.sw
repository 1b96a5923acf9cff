# `index_add` with a 0-d index fails an assertion in lowering.
# target: torch-inductor 2.14.1
x0 = input(i64, [], data=[0])
x1 = input(f32, [1], data=[0.0])
t0 = index_add(x1, 0, x0, x1)
return t0
