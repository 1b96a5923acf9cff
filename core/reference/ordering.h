// Ops that return positions: sort, topk, argmax, cummax and their kin. Where bounds overlap, each
// order that their values allow is correct.
#pragma once

#include <cstdint>
#include <optional>

#include "core/program/program.h"
#include "core/reference/accuracy.h"
#include "core/reference/array.h"
#include "core/reference/effort.h"
#include "core/reference/task.h"

namespace stridewise::reference {

// Which of the node's results holds positions, if it is such an op.
std::optional<int> PositionResult(const Node& node);

// sort, argsort and topk.
void Sort(Task& task);

// Writes the positions of argmax, argmin, max(dim), min(dim), cummax and cummin.
void FindExtremes(Task& task);

// A position's Range holds every candidate, but also what lies between them, and says nothing of
// the others. This is the full relation: each of `positions` points at an element of `input` that
// may have that rank, and no two in a sorted lane are equal. Gives a position that breaks it, by
// its row-major number.
std::optional<int64_t> FindImpossiblePosition(const Node& node, const Accuracy& accuracy,
                                              const Array& input, const Array& positions,
                                              Effort& effort);

}  // namespace stridewise::reference
