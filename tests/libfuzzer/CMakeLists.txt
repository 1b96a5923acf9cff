# Only the preset `libfuzzer` can link these; see `run`. They take single files of the server and
# the command, whose libraries would bring in LLVM and gRPC.
if(NOT CMAKE_BUILD_TYPE STREQUAL LibFuzzer)
  return()
endif()
add_custom_target(fuzzers)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)

# stridewise_fuzzer(NAME [SOURCES ...] USES ...) declares NAME_fuzzer, from NAME_fuzzer.cc.
function(stridewise_fuzzer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}_fuzzer.cc ${ARG_SOURCES})
  target_link_libraries(${name}_fuzzer PRIVATE stridewise_harness ${ARG_USES})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name}_fuzzer PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

# Coverage of generated code would guide nothing, and instrumenting it takes minutes.
foreach(generated stridewise_proto stridewise_folder_proto)
  target_compile_options(${generated} PRIVATE -fno-sanitize=all -g0)
endforeach()

stridewise_library(harness SOURCES harness.cc USES stridewise_tensor)
stridewise_fuzzer(text SOURCES text_mutator.cc USES stridewise_text)
stridewise_fuzzer(template SOURCES text_mutator.cc USES stridewise_templates)
stridewise_fuzzer(wire
  SOURCES mutate.cc ${PROJECT_SOURCE_DIR}/server/program_wire.cc
  USES stridewise_text stridewise_wire)
stridewise_fuzzer(files USES stridewise_files PkgConfig::LIBZIP)
stridewise_fuzzer(profile USES stridewise_profile)

# The parts of these files that write reports are never called, and the linker drops them.
set(campaign disk.cc finding_folder.cc report/finding_text.cc schedule.cc state.cc)
list(TRANSFORM campaign PREPEND ${PROJECT_SOURCE_DIR}/clients/cli/campaign/)
stridewise_fuzzer(folder
  SOURCES ${campaign}
  USES stridewise_files stridewise_folder_proto stridewise_text stridewise_wire
       nlohmann_json::nlohmann_json)
target_compile_options(folder_fuzzer PRIVATE -ffunction-sections)
add_dependencies(folder_fuzzer generated_sources)
