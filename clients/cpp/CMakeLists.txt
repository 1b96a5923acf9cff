stridewise_library(client SOURCES client.cc transport.cc USES stridewise_wire)
target_link_libraries(stridewise_client PRIVATE stridewise_grpc)
