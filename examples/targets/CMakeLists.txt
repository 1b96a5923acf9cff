find_package(nlohmann_json REQUIRED)

add_executable(loop_target EXCLUDE_FROM_ALL loop_target.cc)
target_link_libraries(loop_target PRIVATE absl::strings nlohmann_json::nlohmann_json)
set_target_properties(loop_target PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
