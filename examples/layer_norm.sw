# A residual add and a layer norm, op by op.
#
#   stridewise plan examples/layer_norm.sw
#   stridewise bench examples/layer_norm.sw
rows, width = 4096, 1024
x = input(f32, [rows, width])
residual = input(f32, [rows, width])
gain = input(f32, [width], low=0.5, high=1.5)

h = x + residual
centred = h - h.mean(-1, keepdim=True)
return centred * rsqrt(centred.square().mean(-1, keepdim=True) + 1e-5) * gain
