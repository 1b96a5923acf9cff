stridewise_library(plan
  SOURCES
    buffers.cc coordinates.cc expr.cc fuse.cc graph.cc inliner.cc lower/elementwise.cc
    lower/indexing.cc lower/lower.cc lower/matmul.cc lower/movement.cc lower/quantized.cc
    lower/reductions.cc lower/versions.cc plan.cc sharing.cc summary.cc
  USES stridewise_kernel stridewise_program)
