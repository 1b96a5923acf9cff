// Writes whose order and aliasing matter. They are added once sizes and strides are known, since
// only then can one tell what overlaps.
#pragma once

#include "core/fuzz/generate/assembly.h"
#include "core/fuzz/generate/input_maker.h"

namespace stridewise {

// Adds the hazard's ops, on a tensor that the program has read. Where no tensor or no op fits, it
// adds fewer, or none. It writes nothing that a need was met by and that is still to be read.
void AddHazard(Hazard hazard, Assembly& assembly, InputMaker& inputs);

}  // namespace stridewise
