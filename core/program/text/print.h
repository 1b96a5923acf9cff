// Writes the text form of a program.
#pragma once

#include <string>

#include "core/program/program.h"

namespace stridewise {

// A statement for each input, then one for each node, and a return. ParseProgram reads it back as
// the same program but for the numbering of values. Apart from `base=`, it is Python with the same
// meaning on PyTorch.
//
// An input's contents are written inline: as `data=` where that restores the whole storage, else as
// `storage=`. Every NaN is written as `nan`, whatever its bits. An input whose name is a keyword,
// or is needed for a dtype or an op, gains an underscore.
std::string PrintProgram(const Program& program);

}  // namespace stridewise
