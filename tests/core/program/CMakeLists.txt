stridewise_test(program SOURCES program_test.cc USES stridewise_text)
