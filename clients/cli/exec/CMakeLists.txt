find_package(nlohmann_json REQUIRED)

stridewise_library(exec
  SOURCES client_target.cc exec_target.cc launch.cc process.cc replies.cc requests.cc
  USES stridewise_client stridewise_fuzz stridewise_server)
target_link_libraries(stridewise_exec PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
