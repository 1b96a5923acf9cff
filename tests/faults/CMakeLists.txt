stridewise_library(faults
  SOURCES
    altered_target.cc answers.cc kernel.cc outputs.cc passes.cc site.cc faults.cc variants.cc
    correct/elementwise.cc correct/products.cc correct/quantized.cc correct/reductions.cc
    correct/style.cc correct/widening.cc
    planted/arguments.cc planted/failures.cc planted/fusion.cc planted/integers.cc
    planted/known_bugs.cc planted/layouts.cc planted/loops.cc planted/metadata.cc
    planted/ordering.cc planted/precision.cc planted/quantized.cc planted/special_values.cc
    planted/writes.cc
  USES stridewise_fuzz stridewise_text absl::flat_hash_set)
set_target_properties(stridewise_faults PROPERTIES EXCLUDE_FROM_ALL ON)

stridewise_test(faults SOURCES faults_test.cc USES stridewise_faults)
