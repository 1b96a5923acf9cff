// The same program at other sizes, for targets that compile for dynamic shapes.
#pragma once

#include <optional>

#include "core/program/program.h"

namespace stridewise {

// A valid program with the nodes, dtypes and kinds of layout of `program`, in which as many sizes
// above 1 as can be are others above 1. Sizes of 0 and 1 stay, and of the arguments only sizes
// change. Its inputs have new contents, which `program` need not have. Nullopt if no size can
// change.
std::optional<Program> WithOtherSizes(const Program& program);

}  // namespace stridewise
