// What a program's ops want of the values in each storage.
#pragma once

#include <optional>
#include <vector>

#include "core/fuzz/generate/needs.h"
#include "core/program/program.h"

namespace stridewise::templates {

struct Wants {
  Need need;  // Never kDistinctIndices.
  Taste taste;
  // What is computed from them becomes an integer, so they must be neither NaN nor huge.
  bool ordinary = false;
  bool whole_storage = false;  // Another input or as_strided may read between the elements.
  // The view whose indices must also be distinct along `need.axis`.
  std::optional<ValueId> distinct;
};

// By storage. No op may be added to a user's program, so a need is handed back from operand to
// operand, as far as an op that meets it anyway, such as clamp.
std::vector<Wants> WantsOf(const Program& program);

}  // namespace stridewise::templates
