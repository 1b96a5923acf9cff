# A small batched product of i32 is decomposed into a sum, which widens it to i64.
# target: torch-inductor 2.14.1
x0 = input(i32, [1, 2], data=[0, 0])
x1 = input(i32, [1, 2, 2], data=[0, 0, 0, 0])
t0 = matmul(x0, x1)
return t0
