// Ops that change no value. Compilers remove them, and may remove a copy or a transpose with them.
#pragma once

#include <optional>

#include "core/fuzz/generate/assembly.h"

namespace stridewise {

// Adds one op whose result has the dtype, shape and elements of `x`, if the menu has such.
std::optional<ValueId> AddNoOp(Assembly& assembly, ValueId x);

}  // namespace stridewise
