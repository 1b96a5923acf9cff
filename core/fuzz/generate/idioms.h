// Chains of ops that people write, and that compilers therefore look for and rewrite.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/types/span.h"
#include "core/fuzz/generate/operands.h"

namespace stridewise {

struct IdiomStep {
  std::vector<size_t> ops;  // The overloads to choose from, as positions in AllOps.
  Tie tie = Tie::kNone;
};

// From the last op to the first. Each step produces an operand of the one before.
using Idiom = std::vector<IdiomStep>;

absl::Span<const Idiom> Idioms();

}  // namespace stridewise
