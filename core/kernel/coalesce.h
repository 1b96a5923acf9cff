// Merges axes that every index treats as one.
#pragma once

#include "core/kernel/kernel.h"

namespace stridewise {

// Contiguous operands end with a single axis, whatever their rank.
Kernel CoalesceAxes(Kernel kernel);

}  // namespace stridewise
