// Edits that trade dtypes for more usual ones.
#pragma once

#include "core/fuzz/minimize/proposal.h"

namespace stridewise::minimize {

// The position of `dtype` among them all, from the most usual: f32, i64, and so on.
int Rarity(DType dtype);

// Gives the inputs that carry data of dtype `from`, and the arguments that name it, the dtype `to`.
// Elements keep their values as far as they fit.
bool ReplaceDType(Draft& draft, DType from, DType to);

void ProposeUsualDTypes(const Failure& failure, Proposals& proposals);

}  // namespace stridewise::minimize
