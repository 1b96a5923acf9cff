// Finds out whether a bug belongs to its op, or to all ops of a kind.
#pragma once

#include <set>

#include "absl/status/statusor.h"
#include "core/fuzz/minimize/kinds.h"
#include "core/fuzz/minimize/search.h"

namespace stridewise::minimize {

// Puts other ops in the place of each of the program's that is not yet `examined`. Where those of a
// kind fail as well, the first of them is adopted and gets that scope; else the eldest of its kin
// that fails is. Returns whether the program changed.
absl::StatusOr<bool> Generalize(Search& search, Scopes& scopes, std::set<OpCode>& examined);

}  // namespace stridewise::minimize
