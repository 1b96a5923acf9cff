stridewise_test(cpu
  SOURCES cpu_test.cc
  USES stridewise_cpu stridewise_fuzz stridewise_text)
