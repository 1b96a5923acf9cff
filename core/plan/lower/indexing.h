// The movement ops that take indices or give them.
#pragma once

#include "core/plan/lower/operands.h"

namespace stridewise {

Expr LowerGather(const Operands& in);
Expr LowerIndexSelect(const Operands& in);
Expr LowerScatter(const Operands& in, bool adds);
Expr LowerIndexAdd(const Operands& in);
// Values and indices; as many along the dimension as the node's result has.
Exprs LowerSort(const Operands& in, bool descending);

}  // namespace stridewise
