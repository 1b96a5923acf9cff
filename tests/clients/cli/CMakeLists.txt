find_package(nlohmann_json REQUIRED)

stridewise_test(command SOURCES command_test.cc format_test.cc
  USES stridewise_cli nlohmann_json::nlohmann_json)
add_dependencies(command_test stridewise)
target_compile_definitions(command_test PRIVATE
  STRIDEWISE_COMMAND="$<TARGET_FILE:stridewise>"
  STRIDEWISE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
