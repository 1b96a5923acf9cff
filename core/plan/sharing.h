// The first choice of what to store: what several kernels would otherwise each compute.
#pragma once

#include <vector>

#include "core/plan/graph.h"

namespace stridewise {

// A term that costs at most this many additions is computed again rather than stored.
inline constexpr int kCheapToRecompute = 8;

// What one element of `term` costs, given its operands.
int OwnCost(const Term& term);

// Extends `stored`, which marks the terms that must be in memory, by the costly terms that more
// than one stored term needs, and by enough others to keep every kernel quick to compile.
std::vector<bool> StoreShared(const Graph& graph, const std::vector<TermId>& results,
                              std::vector<bool> stored);

}  // namespace stridewise
