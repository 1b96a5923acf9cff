// Sets of floating-point values, and real arithmetic on them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>

namespace stridewise::reference {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kSmallestDouble = std::numeric_limits<double>::denorm_min();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Numbers the doubles in order, so that neighbours differ by 1 and -0 comes just before +0.
inline int64_t Ordinal(double value) {
  const auto bits = std::bit_cast<int64_t>(value);
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

inline double FromOrdinal(int64_t ordinal) {
  return std::bit_cast<double>(Ordinal(std::bit_cast<double>(ordinal)));
}

inline double Lesser(double a, double b) { return FromOrdinal(std::min(Ordinal(a), Ordinal(b))); }
inline double Greater(double a, double b) { return FromOrdinal(std::max(Ordinal(a), Ordinal(b))); }

// The values from `lo` to `hi` in the order of Ordinal, and NaN if `nan` is set. So the ends tell
// which zeros are in it: [+0, 1] leaves out -0. The default is the empty set.
struct Interval {
  double lo = kInfinity;
  double hi = -kInfinity;
  bool nan = false;

  static Interval Of(double value) {
    return std::isnan(value) ? Interval{.nan = true} : Interval{value, value};
  }
  static Interval Anything() { return {-kInfinity, kInfinity, true}; }

  bool has_numbers() const { return lo <= hi; }
  bool has_zero() const { return lo <= 0 && hi >= 0; }
  bool is_point() const { return Ordinal(lo) == Ordinal(hi) && !nan; }
  // It has numbers, and all are finite. It may have NaN too.
  bool is_bounded() const { return std::isfinite(lo) && std::isfinite(hi); }

  bool Contains(double value) const {
    return std::isnan(value) ? nan : Ordinal(lo) <= Ordinal(value) && Ordinal(value) <= Ordinal(hi);
  }

  Interval numbers() const { return {lo, hi}; }

  // These require numbers.
  double largest_magnitude() const { return std::max(-lo, hi); }
  double smallest_magnitude() const { return std::max({lo, -hi, 0.0}); }
  double middle() const { return lo == hi ? lo : (lo / 2) + (hi / 2); }
  double radius() const { return std::max(hi - middle(), middle() - lo); }
};

inline Interval Hull(const Interval& a, const Interval& b) {
  return {Lesser(a.lo, b.lo), Greater(a.hi, b.hi), a.nan || b.nan};
}

// The numbers of `x` from `lo` to `hi`, and its NaN.
Interval Clip(const Interval& x, double lo, double hi);

// `x`, with both zeros if it has one.
Interval WithBothZeros(const Interval& x);

// Moves each finite end outward by `relative` times its magnitude, and by `absolute`.
Interval Widen(const Interval& x, double relative, double absolute = 0);

// Each holds the real result for every choice of operands, with IEEE's rules for zeros, infinities
// and NaN. Ends are rounded outward, and only where they are inexact.
Interval operator-(const Interval& x);
Interval operator+(const Interval& a, const Interval& b);
Interval operator-(const Interval& a, const Interval& b);
Interval operator*(const Interval& a, const Interval& b);
Interval operator/(const Interval& a, const Interval& b);
Interval Sqrt(const Interval& x);
Interval Abs(const Interval& x);
Interval Square(const Interval& x);

// NaN wins, and either zero may win over the other.
Interval Maximum(const Interval& a, const Interval& b);
Interval Minimum(const Interval& a, const Interval& b);

// What must be added to the rounded a + b to give the real sum.
inline double SumResidual(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

// The values of `function` on `x`. It must be monotonic between the `breaks`.
template <typename Function>
Interval Image(const Interval& x, Function function, std::initializer_list<double> breaks = {}) {
  Interval image = x.nan ? Interval::Of(function(kNan)) : Interval{};
  if (!x.has_numbers()) return image;
  image = Hull(image, Interval::Of(function(x.lo)));
  if (Ordinal(x.lo) == Ordinal(x.hi)) return image;
  for (const double at : breaks) {
    if (x.Contains(at)) image = Hull(image, Interval::Of(function(at)));
  }
  return Hull(image, Interval::Of(function(x.hi)));
}

// The ends of an interval, and both zeros if it has both signs.
class Corners {
 public:
  explicit Corners(const Interval& x) : values_{x.lo, x.hi, -0.0, 0.0} {
    if (!x.has_numbers()) return;
    if (std::signbit(x.lo) != std::signbit(x.hi)) {
      size_ = 4;
    } else {
      size_ = x.lo == x.hi ? 1 : 2;
    }
  }

  const double* begin() const { return values_.data(); }
  const double* end() const { return values_.data() + size_; }

 private:
  std::array<double, 4> values_;
  int size_ = 0;
};

// The hull of `function`, which gives an Interval, over `a` and `b`. Within each quadrant it must
// be monotonic in either argument. NaN gives NaN.
template <typename Function>
Interval Image(const Interval& a, const Interval& b, Function function) {
  Interval image{.nan = a.nan || b.nan};
  const Corners seconds(b);
  for (const double first : Corners(a)) {
    for (const double second : seconds) image = Hull(image, function(first, second));
  }
  return image;
}

}  // namespace stridewise::reference
