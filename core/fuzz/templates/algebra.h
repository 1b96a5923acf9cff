// Proofs by algebra that no sizes meet a ledger's demands.
#pragma once

#include <cstdint>

#include "core/fuzz/templates/ledger.h"

namespace stridewise::templates {

// Finds the conflicts that narrowing ranges would take a step for each value to find, such as
// 2 * a == 2 * b + 1, a < b < a, and a * b == a * (b + 1). It substitutes equations, tests
// divisibility, and eliminates products from inequalities as Fourier and Motzkin do. False says
// nothing. The ledger's solver has met no conflict, unless by giving up. Takes its steps off
// `effort`, and stops when that is used up.
bool RefutedByAlgebra(const Ledger& ledger, int64_t& effort);

}  // namespace stridewise::templates
