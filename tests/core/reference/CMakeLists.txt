stridewise_test(reference
  SOURCES accuracy_test.cc interpreter_test.cc interval_test.cc statistics_test.cc
  USES stridewise_reference stridewise_text)
