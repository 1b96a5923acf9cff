// Random choices that are the same on every platform, which those of <random> are not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/program/drawing.h"
#include "core/tensor/layout.h"

namespace stridewise {

// C++ leaves the order of a call's arguments open, so no two of them may draw.
class Random {
 public:
  explicit Random(uint64_t key) : key_(key) {}

  uint64_t Bits() { return RandomBits(key_, counter_++); }

  // From 0 up to `count`, which is positive and excluded.
  size_t Below(size_t count) {
    return static_cast<size_t>((static_cast<__uint128_t>(Bits()) * count) >> 64U);
  }
  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(Below(static_cast<size_t>(high - low) + 1));
  }
  double Uniform(double low, double high) { return low + ((high - low) * Fraction(Bits())); }
  bool Percent(int chance) { return Between(0, 99) < chance; }

  template <typename List>
  const auto& Pick(const List& list) {
    return std::data(list)[Below(std::size(list))];
  }
  template <typename T>
  T OneOf(std::initializer_list<T> list) {
    return Pick(list);
  }

  // The numbers below `count`, shuffled.
  Dims Permutation(int64_t count) {
    Dims order(count);
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[Below(i)]);
    return order;
  }

 private:
  uint64_t key_;
  uint64_t counter_ = 0;
};

}  // namespace stridewise
