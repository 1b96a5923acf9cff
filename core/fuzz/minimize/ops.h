// Edits that take ops, operands, writes and outputs out of a program.
#pragma once

#include <cstddef>

#include "core/fuzz/minimize/proposal.h"

namespace stridewise::minimize {

// Gives a step that writes in place or by `out=` a new result instead.
bool MakeFunctional(Draft& draft, size_t step);

void ProposeFewerOps(const Failure& failure, Proposals& proposals);

}  // namespace stridewise::minimize
