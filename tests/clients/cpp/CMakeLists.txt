stridewise_test(client SOURCES client_test.cc USES stridewise_test_server)
