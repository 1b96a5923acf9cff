find_package(nlohmann_json REQUIRED)

stridewise_library(files
  SOURCES file.cc npy.cc safetensors.cc tensor_file.cc
  USES stridewise_tensor absl::strings)
target_link_libraries(stridewise_files PRIVATE nlohmann_json::nlohmann_json)
