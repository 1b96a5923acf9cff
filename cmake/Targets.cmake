# Compiler settings, and the functions that declare libraries and tests.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# The oracle's error bounds assume that every floating-point operation rounds as written.
# An op that a family's switch leaves out must not compile.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers -Werror=switch)
# Drops the unused parts of LLVM's static libraries, and the shared ones that only those need.
add_link_options(LINKER:--gc-sections,--as-needed)

function(stridewise_add_folders)
  foreach(folder IN LISTS ARGN)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

# stridewise_library(NAME SOURCES ... [USES ...]) declares the static library stridewise_NAME.
function(stridewise_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(stridewise_${name} STATIC ${ARG_SOURCES})
  target_include_directories(stridewise_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(stridewise_${name} PUBLIC ${ARG_USES})
endfunction()

# stridewise_test(NAME SOURCES ... USES ...) declares the GoogleTest program NAME_test. Test code is
# not optimized, which halves its compile time.
function(stridewise_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_test EXCLUDE_FROM_ALL ${ARG_SOURCES})
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main)
  add_dependencies(tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()
