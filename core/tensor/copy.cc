#include "core/tensor/copy.h"

#include <array>
#include <cstring>
#include <utility>

namespace stridewise {
namespace {

// A square of elements whose rows are 16-byte vectors, which every target has.
template <typename T>
struct Square {
  static constexpr int64_t kSide = 16 / sizeof(T);
  using Vector [[gnu::vector_size(16)]] = T;

  template <size_t Start, size_t... Lane>
  static Vector Interleave(Vector a, Vector b, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (Start + (Lane / 2) + (Lane % 2 * kSide))...);
  }

  // Interleaving the upper rows with the lower ones, log2(kSide) times, transposes.
  static void Transpose(const std::byte* from, int64_t from_pitch, std::byte* to,
                        int64_t to_pitch) {
    struct Line {
      Vector lanes;
    };
    constexpr auto kLanes = std::make_index_sequence<kSide>();
    std::array<Line, kSide> lines;
#pragma GCC unroll 16
    for (int64_t r = 0; r < kSide; ++r) std::memcpy(&lines[r], from + (r * from_pitch), 16);
#pragma GCC unroll 4
    for (int64_t round = 1; round < kSide; round *= 2) {
      const std::array<Line, kSide> old = lines;
#pragma GCC unroll 8
      for (int64_t r = 0; r < kSide / 2; ++r) {
        const Vector upper = old[r].lanes;
        const Vector lower = old[r + (kSide / 2)].lanes;
        lines[2 * r].lanes = Interleave<0>(upper, lower, kLanes);
        lines[(2 * r) + 1].lanes = Interleave<kSide / 2>(upper, lower, kLanes);
      }
    }
#pragma GCC unroll 16
    for (int64_t r = 0; r < kSide; ++r) std::memcpy(to + (r * to_pitch), &lines[r], 16);
  }
};

template <typename T>
void CopyRow(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
             int64_t count) {
  constexpr int64_t kSize = sizeof(T);
  if (from_step == kSize && to_step == kSize) {
    std::memcpy(to, from, count * kSize);
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + (i * to_step), from + (i * from_step), kSize);
}

// `from` has `rows` contiguous rows of `columns`. Pitches are in bytes.
template <typename T>
void TransposeMatrix(const std::byte* from, int64_t from_pitch, std::byte* to, int64_t to_pitch,
                     int64_t rows, int64_t columns) {
  constexpr int64_t kSize = sizeof(T);
  constexpr int64_t kSide = Square<T>::kSide;
  constexpr int64_t kRowsAhead = 8;  // The rows are too short for the hardware to prefetch.
  int64_t r = 0;
  for (; r + kSide <= rows; r += kSide) {
    const std::byte* source = from + (r * from_pitch);
    std::byte* target = to + (r * kSize);
    int64_t c = 0;
    for (; c + kSide <= columns; c += kSide) {
      if (c * kSize % 64 == 0 && r + kRowsAhead + kSide <= rows) {
        for (int64_t k = kRowsAhead; k < kRowsAhead + kSide; ++k) {
          __builtin_prefetch(source + (k * from_pitch) + (c * kSize), 0, 2);
        }
      }
      Square<T>::Transpose(source + (c * kSize), from_pitch, target + (c * to_pitch), to_pitch);
    }
    for (; c < columns; ++c) {
      CopyRow<T>(source + (c * kSize), from_pitch, target + (c * to_pitch), kSize, kSide);
    }
  }
  for (; r < rows; ++r) {
    CopyRow<T>(from + (r * from_pitch), kSize, to + (r * kSize), to_pitch, columns);
  }
}

// An outer dimension along which the source is contiguous, if the target is along the innermost.
int TransposedDim(const Iteration& walk) {
  const Dims& from = walk.operands[1].strides;
  if (walk.rank() < 2 || walk.operands[0].strides.back() != 1 || from.back() <= 1) return -1;
  int d = walk.rank() - 2;
  while (d >= 0 && from[d] != 1) --d;
  return d;
}

template <typename T>
void CopyPieceOf(const Iteration& walk, Piece piece, const std::byte* from, std::byte* to) {
  constexpr int64_t kSize = sizeof(T);
  const int d = TransposedDim(walk);
  const int64_t columns = d < 0 ? 0 : piece.end[d] - piece.begin[d];
  if (columns > 0) piece.end[d] = piece.begin[d] + 1;
  ForEachRow(walk, piece, [&](const Row& row) {
    const std::byte* source = from + (row.starts[1] * kSize);
    std::byte* target = to + (row.starts[0] * kSize);
    if (d < 0) {
      CopyRow<T>(source, row.steps[1] * kSize, target, row.steps[0] * kSize, row.count);
    } else {
      TransposeMatrix<T>(source, row.steps[1] * kSize, target, walk.operands[0].strides[d] * kSize,
                         row.count, columns);
    }
  });
}

}  // namespace

void CopyPiece(const Iteration& walk, const Piece& piece, int64_t size, const std::byte* from,
               std::byte* to) {
  switch (size) {
    case 1:
      return CopyPieceOf<uint8_t>(walk, piece, from, to);
    case 2:
      return CopyPieceOf<uint16_t>(walk, piece, from, to);
    case 4:
      return CopyPieceOf<uint32_t>(walk, piece, from, to);
    default:
      return CopyPieceOf<uint64_t>(walk, piece, from, to);
  }
}

}  // namespace stridewise
