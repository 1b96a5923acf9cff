// Sets to choose from.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "core/dims/solver.h"
#include "core/fuzz/generate/random.h"
#include "core/ops/op_code.h"
#include "core/tensor/dtype.h"

namespace stridewise {

inline constexpr int kMaxGeneratedRank = 8;

// Whether two codes are one. This is much quicker than comparing variants.
template <typename Code>
constexpr bool IsOp(const OpCode& code, Code wanted) {
  const auto* own = std::get_if<Code>(&code);
  return own != nullptr && *own == wanted;
}

// A set of dtypes or of ranks, which starts out empty.
template <typename T>
class BitSet {
 public:
  constexpr BitSet() = default;
  static constexpr BitSet Of(T member) { return BitSet(1U << static_cast<unsigned>(member)); }
  // The members before the `count`th.
  static constexpr BitSet First(size_t count) { return BitSet((1U << count) - 1); }

  constexpr bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }
  constexpr bool Has(T member) const { return Meets(Of(member)); }
  constexpr bool Meets(BitSet other) const { return (bits_ & other.bits_) != 0; }
  constexpr bool IsWithin(BitSet other) const { return (*this - other).empty(); }
  void Add(T member) { *this = *this | Of(member); }

  // These require a member.
  T Last() const { return static_cast<T>(std::bit_width(bits_) - 1); }
  T Draw(Random& random) const {
    uint32_t rest = bits_;
    if (!std::has_single_bit(rest)) {
      for (size_t skipped = random.Below(size()); skipped > 0; --skipped) rest &= rest - 1;
    }
    return static_cast<T>(std::countr_zero(rest));
  }

  friend constexpr BitSet operator|(BitSet a, BitSet b) { return BitSet(a.bits_ | b.bits_); }
  friend constexpr BitSet operator&(BitSet a, BitSet b) { return BitSet(a.bits_ & b.bits_); }
  friend constexpr BitSet operator-(BitSet a, BitSet b) { return BitSet(a.bits_ & ~b.bits_); }

 private:
  explicit constexpr BitSet(uint32_t bits) : bits_(bits) {}

  uint32_t bits_ = 0;
};

using DTypeBits = BitSet<DType>;
using RankBits = BitSet<int>;

inline constexpr DTypeBits kEveryDType = DTypeBits::First(kDTypes.size());
inline constexpr DTypeBits kQuantizedDTypes = [] {
  DTypeBits set;
  for (const DTypeInfo& info : kDTypes)
    set = info.quantized ? set | DTypeBits::Of(info.dtype) : set;
  return set;
}();

// Those that programs can have.
constexpr RankBits RanksIn(Range range) {
  const auto before = [](int64_t end) {
    return RankBits::First(std::clamp<int64_t>(end, 0, kMaxGeneratedRank + 1));
  };
  return before(std::min<int64_t>(range.high, kMaxGeneratedRank) + 1) - before(range.low);
}

// Items that are drawn in proportion to their weights.
template <typename T>
class Lottery {
 public:
  // An item of no weight is left out.
  void Add(T item, double weight) {
    if (weight <= 0) return;
    ends_.push_back(weight + (empty() ? 0 : ends_.back()));
    items_.push_back(std::move(item));
  }

  bool empty() const { return items_.empty(); }
  const std::vector<T>& items() const { return items_; }

  const T& Draw(Random& random) const { return DrawAmongFirst(items_.size(), random); }
  const T& DrawAmongFirst(size_t count, Random& random) const {
    const double point = random.Uniform(0, ends_[count - 1]);
    size_t first = 0;
    // A binary search whose steps need no branch.
    for (; count > 1; count -= count / 2) {
      first += ends_[first + (count / 2) - 1] <= point ? count / 2 : 0;
    }
    return items_[first];
  }

 private:
  std::vector<T> items_;
  std::vector<double> ends_;  // The sum of the weights up to each item's.
};

}  // namespace stridewise
