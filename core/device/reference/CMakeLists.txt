stridewise_library(reference_device
  SOURCES reference_device.cc
  USES stridewise_device stridewise_reference)
