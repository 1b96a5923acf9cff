x0 = input(f32, [2, 3], data=[-1.0, 2.0, 0.5, -3.0, 4.0, -0.25])
t0 = transpose(x0, 0, 1)
t1 = neg(t0)
return t1
