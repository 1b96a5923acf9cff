stridewise_library(dims
  SOURCES dim.cc solver.cc
  USES absl::function_ref absl::inlined_vector absl::span absl::strings)
