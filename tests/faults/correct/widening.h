// Correct fusion: values that reach the next op without being rounded.
#pragma once

#include "tests/faults/alteration.h"

namespace stridewise::faults {

// A multiplication and the add or sub that reads it become one FMA.
Alteration ContractProducts();

// f16 and bf16 are computed and kept in f32, and rounded only into inputs and outputs.
Alteration KeepHalvesInF32();
// The same for f32, in f64.
Alteration KeepF32InF64();

}  // namespace stridewise::faults
