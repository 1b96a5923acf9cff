#include "core/fuzz/wrong_map.h"

#include <algorithm>
#include <utility>

namespace stridewise {
namespace {

// Which of `parts` equal stretches of `length` holds `place`.
int64_t StretchOf(int64_t place, int64_t length, int64_t parts) {
  return static_cast<int64_t>(static_cast<__int128_t>(place) * parts / length);
}

}  // namespace

WrongMapper::WrongMapper(const Dims& shape)
    : map_{shape},
      row_length_(shape.empty() ? 1 : shape.back()),
      row_count_(ElementCount(shape) / row_length_) {
  constexpr int64_t kSide = WrongMap::kLongestSide;
  cells_in_row_ = std::min(row_length_, row_count_ == 1 ? kSide * kSide : kSide);
  rows_of_cells_ = std::min(row_count_, kSide);
  map_.columns = std::min(cells_in_row_, kSide);
  cells_.resize(rows_of_cells_ * cells_in_row_);
  map_.rows = (std::ssize(cells_) + map_.columns - 1) / map_.columns;
}

void WrongMapper::Add(int64_t element, bool is_wrong) {
  const int64_t row = StretchOf(element / row_length_, row_count_, rows_of_cells_);
  const int64_t column = StretchOf(element % row_length_, row_length_, cells_in_row_);
  Cell& cell = cells_[(row * cells_in_row_) + column];
  ++cell.elements;
  if (is_wrong) ++cell.wrong;
}

WrongMap WrongMapper::Finish() && {
  for (const auto& [elements, wrong] : cells_) {
    map_.shares.push_back(wrong == 0 ? 0 : 255 - StretchOf(elements - wrong, elements, 255));
  }
  return std::move(map_);
}

}  // namespace stridewise
