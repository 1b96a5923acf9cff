# `any` of u8 gives bool, where eager gives u8.
# target: torch-inductor 2.16.0
x0 = input(u8, [1], data=[0])
t0 = any(x0)
return t0
