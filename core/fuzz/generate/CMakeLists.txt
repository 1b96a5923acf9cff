stridewise_library(generate
  SOURCES
    contents.cc generator.cc growth.cc instantiate.cc layouts.cc palette.cc proposal.cc
  USES stridewise_program stridewise_support)
