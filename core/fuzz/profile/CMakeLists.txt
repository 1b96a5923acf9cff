find_package(PkgConfig REQUIRED)
pkg_check_modules(TOML REQUIRED IMPORTED_TARGET tomlplusplus)

stridewise_library(support SOURCES layout_kind.cc op_names.cc support.cc USES stridewise_program)

# The built-in profiles are compiled in, in this order.
set(entries "")
foreach(name strict default torch-eager torch-inductor onnxruntime jax
    nnapi-1.0 nnapi-1.1 nnapi-1.2 nnapi-1.3)
  set(file ${PROJECT_SOURCE_DIR}/profiles/${name}.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT profile_files.inc CONTENT "@entries@" @ONLY)

stridewise_library(profile
  SOURCES profile.cc read.cc rewrite.cc rewrite_site.cc section.cc
  USES stridewise_support stridewise_text)
target_include_directories(stridewise_profile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(stridewise_profile PRIVATE PkgConfig::TOML)
