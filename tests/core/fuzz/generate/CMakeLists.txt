stridewise_test(generate
  SOURCES generator_test.cc
  USES stridewise_generate stridewise_reference_device stridewise_text)
