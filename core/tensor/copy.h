// Copies between strided arrays.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/tensor/iteration.h"

namespace stridewise {

// Copies `piece` from operand 1 of `walk`, at `from`, to operand 0, at `to`. Elements have `size`
// bytes: 1, 2, 4 or 8. Where the two disagree on the contiguous dimension, blocks are transposed in
// registers, so the piece should fit in cache.
void CopyPiece(const Iteration& walk, const Piece& piece, int64_t size, const std::byte* from,
               std::byte* to);

}  // namespace stridewise
