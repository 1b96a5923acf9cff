stridewise_library(wire
  SOURCES findings.cc inbox.cc outbox.cc parsed_size.cc tensors.cc text.cc
  USES stridewise_proto stridewise_tensor)
