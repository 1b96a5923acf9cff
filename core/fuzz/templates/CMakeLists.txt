stridewise_library(templates
  SOURCES
    algebra.cc choices.cc conflict.cc demands.cc explorer.cc instance.cc ledger.cc open_call.cc
    script.cc search.cc shrink.cc sizes.cc sketch.cc sketch_calls.cc sketch_tensors.cc symbols.cc
    user_template.cc values.cc wants.cc
  USES stridewise_generate stridewise_support stridewise_text)
