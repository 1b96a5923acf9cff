// A small picture of where in a tensor its wrong elements lie.
#pragma once

#include <cstdint>
#include <vector>

#include "core/tensor/layout.h"

namespace stridewise {

// The last dimension runs along a row of the grid, and the others are flattened into the rows. A
// long vector is wrapped, row by row.
struct WrongMap {
  static constexpr int64_t kLongestSide = 64;

  Dims shape;  // The tensor's.
  // The grid has a cell for each element where that fits.
  int64_t rows = 0;
  int64_t columns = 0;
  // Row-major: the share of a cell's elements that are wrong, from 0 to 255, rounded up. The last
  // row of a wrapped vector may be short.
  std::vector<uint8_t> shares;
};

class WrongMapper {
 public:
  // The tensor is not empty.
  explicit WrongMapper(const Dims& shape);

  // Takes in one element, by its place in row-major order.
  void Add(int64_t element, bool is_wrong);

  WrongMap Finish() &&;

 private:
  struct Cell {
    int64_t elements = 0;
    int64_t wrong = 0;
  };

  WrongMap map_;
  int64_t row_length_ = 1;
  int64_t row_count_ = 1;
  int64_t cells_in_row_ = 1;  // Before a vector is wrapped.
  int64_t rows_of_cells_ = 1;
  std::vector<Cell> cells_;
};

}  // namespace stridewise
