# A vectorized `sum` or `amax` of i8 takes in its idle lanes.
# target: torch-inductor 2.16.0
x0 = input(i8, [8], data=[0, 0, 0, 0, 0, 0, 0, 0])
t0 = sum(x0, [0], dtype=i8)
return t0
