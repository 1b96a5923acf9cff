stridewise_library(ops
  SOURCES
    arguments.cc binding.cc call.cc op.cc promotion.cc rules.cc spelling.cc
    families/creation.cc families/elementwise.cc families/indexing.cc families/matmul.cc
    families/movement.cc families/quantized.cc families/reductions.cc families/reshaping.cc
    families/slicing.cc families/table.cc
  USES stridewise_dims stridewise_tensor)
