stridewise_test(wire SOURCES wire_test.cc USES stridewise_wire)
