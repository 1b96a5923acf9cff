// Bounds on dot products of floats, quick enough for large matrices.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "core/reference/array.h"
#include "core/reference/effort.h"
#include "core/reference/summation.h"

namespace stridewise::reference {

// Rows of intervals as their middles and radii, in scratch from `effort`.
class Panel {
 public:
  Panel(int64_t rows, int64_t length, Effort& effort);

  // Loads the lanes from `first` on.
  void Load(const Lanes& lanes, int64_t first);

  // The products of row `i` with row `j` of `other`; nullopt if either may be infinite or NaN.
  std::optional<Terms> Products(int64_t i, const Panel& other, int64_t j) const;

 private:
  struct Row {
    double quantum = kInfinity;
    int64_t nonzeros = 0;
    bool is_finite = true;
    bool has_radii = false;
    bool has_negatives = false;
  };

  Effort& effort_;
  int64_t length_;
  absl::Span<Row> rows_;
  absl::Span<double> middles_;
  absl::Span<double> radii_;
};

}  // namespace stridewise::reference
