stridewise_test(dims SOURCES solver_test.cc USES stridewise_dims)
