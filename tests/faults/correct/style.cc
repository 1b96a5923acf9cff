#include "tests/faults/correct/style.h"

#include <bit>
#include <cmath>
#include <limits>

namespace stridewise::faults {

template <typename T>
Arithmetic<T>::Arithmetic(const Style& style, const Kernel& kernel)
    : style_(style), dtype_(kernel.dtype()) {}

template <typename T>
T Arithmetic<T>::Flushed(double x) const {
  const auto value = static_cast<T>(x);
  const bool vanishes = style_.flushes && std::abs(value) < std::numeric_limits<T>::min();
  return vanishes ? std::copysign(T{0}, value) : value;
}

template <typename T>
T Arithmetic<T>::Step(T x) const {
  return Flushed(style_.rounds_steps ? RoundTo(dtype_, x) : x);
}

template <typename T>
T Arithmetic<T>::MultiplyAdd(T a, T b, T c) const {
  return Flushed(style_.fuses ? std::fma(a, b, c) : Flushed(a * b) + c);
}

template <typename T>
T Arithmetic<T>::Over(T x, T divisor) const {
  return Flushed(style_.scales_means ? x * (1 / divisor) : x / divisor);
}

template <typename T>
T Arithmetic<T>::Stray(long double y) const {
  const T nearest = Flushed(static_cast<T>(y));
  if (style_.function_ulps == 0 || !std::isnormal(nearest)) return nearest;
  const uint64_t hash = std::bit_cast<uint64_t>(double{nearest}) * 0x9E3779B97F4A7C15U;
  const int ulps =
      static_cast<int>((hash >> 40U) % ((2 * style_.function_ulps) + 1)) - style_.function_ulps;
  const int exponent = std::ilogb(nearest);
  const T moved =
      nearest + std::ldexp(static_cast<T>(ulps), exponent + 1 - std::numeric_limits<T>::digits);
  // Across a power of two an ulp changes its size.
  const bool stays = std::ilogb(moved) == exponent && std::ilogb(y) == exponent;
  return stays ? moved : nearest;
}

template <typename T>
T Arithmetic<T>::Exp(T x) const {
  return style_.function_ulps == 0 || x == 0 ? Flushed(std::exp(x)) : Stray(::expl(x));
}

template <typename T>
T Arithmetic<T>::Log(T x) const {
  return style_.function_ulps == 0 ? Flushed(std::log(x)) : Stray(::logl(x));
}

template <typename T>
T Arithmetic<T>::Sum(int64_t count, absl::FunctionRef<T(int64_t)> term) const {
  return Fold<T>(
      style_.order, 0, count, 0, [&](T sum, int64_t i) { return Flushed(sum + term(i)); },
      [&](T a, T b) { return Flushed(a + b); });
}

template <typename T>
T Arithmetic<T>::Dot(int64_t count, absl::FunctionRef<std::pair<T, T>(int64_t)> factors) const {
  const auto step = [&](T sum, int64_t i) {
    const auto [a, b] = factors(i);
    return MultiplyAdd(a, b, sum);
  };
  return Fold<T>(style_.order, 0, count, 0, step, [&](T a, T b) { return Flushed(a + b); });
}

template class Arithmetic<float>;
template class Arithmetic<double>;

}  // namespace stridewise::faults
