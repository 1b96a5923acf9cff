# The tail of `min` over a product of bools mixes mask types, so the C++ does not build.
# target: torch-inductor 2.16.0
x0 = input(bool, [2], data=[False, False])
x1 = input(bool, [2], data=[False, False])
t0 = mul(x1, x0)
t1 = min(t0)
return t1
