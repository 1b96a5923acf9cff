stridewise_test(tensor SOURCES iteration_test.cc tensor_test.cc USES stridewise_tensor)
