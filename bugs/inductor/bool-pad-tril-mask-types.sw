# The two arms of a masked load of bools get different vector types, so the C++ does not build.
# target: torch-inductor 2.14.1
x0 = input(bool, [2, 1], data=[False, False])
t0 = constant_pad_nd(x0, [0, 1])
t1, t2 = split(t0, 1)
tril_(t1)
return t1
