# `all` and `any` take `dim=[]` for every dimension, where eager takes it for none.
# target: torch-inductor 2.16.0
x0 = input(f32, [1], data=[0.0])
t0 = all(x0, dim=[])
return t0
