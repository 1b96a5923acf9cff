// Sizes that may be unknown.
#pragma once

#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"

namespace stridewise {

// An integer: a constant, or a variable of a Solver.
class Dim {
 public:
  constexpr Dim() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): rules mix numbers and variables freely.
  constexpr Dim(int64_t constant) : value_(constant) {}
  static constexpr Dim Variable(int index) {
    Dim dim(index);
    dim.variable_ = true;
    return dim;
  }

  bool is_constant() const { return !variable_; }
  int64_t constant() const { return value_; }
  int variable() const { return static_cast<int>(value_); }

  // The same constant or the same variable.
  friend bool operator==(const Dim&, const Dim&) = default;

 private:
  int64_t value_ = 0;
  bool variable_ = false;
};

using Shape = absl::InlinedVector<Dim, 6>;

// "3", or "d3" for a variable.
std::string ToString(Dim dim);
// "[2, d3]".
std::string ToString(const Shape& shape);

}  // namespace stridewise
