stridewise_test(text SOURCES parse_test.cc print_test.cc USES stridewise_generate stridewise_text)
