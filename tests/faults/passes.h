// Wrong changes to a program, as a compiler's passes make them. None makes it read memory that has
// not been written, or leave a storage.
#pragma once

#include <cstddef>
#include <optional>

#include "core/program/program.h"
#include "tests/faults/site.h"

namespace stridewise::faults {

// The next in-place write to the storage of an operand, if its own operands are ready before
// `site`.
std::optional<Site> MovableWriteAfter(const Site& site, int operand = 0);

// Moves a node, so that it is at position `to`.
void MoveNode(Program& program, size_t from, size_t to);

// Whether the result is new, and has the dtype, shape and strides of the first operand.
bool CouldAliasOperand(const Site& site);
// Makes such a result a view of that operand.
void AliasOperand(const Site& site, Program& program);

}  // namespace stridewise::faults
