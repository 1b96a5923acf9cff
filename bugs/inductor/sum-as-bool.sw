# `sum(dtype=bool)` of i64 adds vector masks with `+`, so the C++ does not build.
# target: torch-inductor 2.16.0
x0 = input(i64, [2, 2], data=[0, 0, 0, 0])
t0 = sum(x0, 0, dtype=bool)
return t0
