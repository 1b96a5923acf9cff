stridewise_test(reference
  SOURCES interpreter_test.cc interval_test.cc
  USES stridewise_reference stridewise_text)
