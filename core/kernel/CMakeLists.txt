stridewise_library(kernel
  SOURCES affine.cc builder.cc coalesce.cc kernel.cc loops.cc measure.cc primitive.cc split.cc
  USES stridewise_tensor)
