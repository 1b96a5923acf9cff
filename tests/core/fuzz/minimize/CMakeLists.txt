stridewise_test(minimize
  SOURCES passes_test.cc reduce_test.cc
  USES stridewise_faults stridewise_fuzz stridewise_text)
