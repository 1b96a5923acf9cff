find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/cmake)
llvm_map_components_to_libnames(llvm_libraries orcjit native)
find_library(SLEEF_LIBRARY sleef REQUIRED)

stridewise_library(jit
  SOURCES arithmetic.cc cache.cc compiler.cc emit.cc math.cc memory.cc vectors.cc
  USES stridewise_kernel)
# These files spend their time parsing LLVM's headers, so they are compiled as one.
set_target_properties(stridewise_jit PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(stridewise_jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Generated code finds SLEEF's functions by name, so nothing refers to it at link time.
target_link_libraries(stridewise_jit PRIVATE ${llvm_libraries} ${CMAKE_DL_LIBS}
  -Wl,--push-state,--no-as-needed ${SLEEF_LIBRARY} -Wl,--pop-state)
