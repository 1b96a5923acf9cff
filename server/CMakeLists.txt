find_package(nlohmann_json REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB REQUIRED)

stridewise_library(server
  SOURCES
    campaign_wire.cc child_target.cc delivery.cc describing.cc devices.cc dispatcher.cc engine.cc
    error_details.cc fuzz_wire.cc fuzzing.cc judging.cc limits.cc listening.cc log.cc
    message_bytes.cc metrics.cc options.cc program_cache.cc program_wire.cc run.cc serve.cc
    server.cc socket.cc summary.cc row_wire.cc target_process.cc thread_pool.cc
  USES stridewise_device)
target_link_libraries(stridewise_server PRIVATE
  stridewise_cpu stridewise_fuzz stridewise_gpu stridewise_plan stridewise_reference_device stridewise_rows
  stridewise_text stridewise_grpc stridewise_security stridewise_wire nlohmann_json::nlohmann_json
  gRPC::grpc++_reflection prometheus-cpp::pull spdlog::spdlog ZLIB::ZLIB)
# Objects do not pass through a static library to the programs that link it.
target_link_libraries(stridewise_server INTERFACE $<TARGET_OBJECTS:stridewise_health_proto>)
add_dependencies(stridewise_server stridewise_health_proto)
target_compile_definitions(stridewise_server PRIVATE STRIDEWISE_VERSION="${PROJECT_VERSION}")
