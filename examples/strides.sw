# Views share their storage, so a write through one shows in all of them.
#
#   stridewise run examples/strides.sw
grid = input(i32, [3, 4], data=[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]])
columns = grid.T
grid[:, ::2] *= -1
grid.diagonal().zero_()

# Any strides will do. These make overlapping windows of three over five numbers.
windows = input(f32, [3, 3], strides=[1, 1], storage=[1, 2, 4, 8, 16])
return columns, windows.mean(dim=1)
