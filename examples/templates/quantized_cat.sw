# A cat that requantizes, at ranks 1 to 4 and along any dimension.
#
#   stridewise fuzz examples/templates/quantized_cat.sw --target cpu --profile nnapi-1.3
t = one_of(qu8, qi8)
rank = one_of(1, 2, 3, 4)
axis = dim(0, rank - 1)
left = [dim(1, 9), dim(1, 9), dim(1, 9), dim(1, 200)][-rank:]
right = list(left)
right[axis] = dim(1, 70)

# A zero point is kept within the range of its dtype.
x = input(t, left, scale=dim(1, 100) / 1000, zero_point=dim(-128, 255))
y = input(t, right, scale=one_of(0.05, 1.0), zero_point=dim(-128, 255))
return cat([x, y], axis, scale=0.1, zero_point=one_of(0, 127))
