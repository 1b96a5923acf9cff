// Draws single elements, as the bits that are stored.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/fuzz/generate/contents.h"

namespace stridewise {

// Stored elements, each in the low bytes of a word.
using ElementBits = absl::InlinedVector<uint64_t, 64>;

// What one tensor is filled from.
struct ElementSupply {
  // If there are as many as the tensor has elements, and `each_once` is set, they are its elements.
  // Else each element is any of them.
  ElementBits usual;
  bool each_once = false;
  // Each of these then replaces one element.
  ElementBits odd;
};

// For a tensor of `count` elements, which is positive. Indices in the supply are not distinct.
ElementSupply DrawSupply(DType dtype, int64_t count, const Need& need, Taste taste,
                         ValueClass values, Random& random);

uint64_t DrawPoison(DType dtype, Random& random);

}  // namespace stridewise
