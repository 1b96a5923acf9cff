# `==` of a bool that was cast from u8 mixes mask types, so the C++ does not build.
# target: torch-inductor 2.16.0
x0 = input(u8, [2], data=[0, 0])
x1 = input(bool, [2], data=[False, False])
t0 = to(x0, bool)
t1 = eq(t0, x1)
return t1
