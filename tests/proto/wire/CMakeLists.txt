stridewise_test(wire SOURCES parsed_size_test.cc wire_test.cc USES stridewise_wire)
