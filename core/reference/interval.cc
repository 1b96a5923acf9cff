#include "core/reference/interval.h"

#include <cmath>

namespace stridewise::reference {
namespace {

// Below this, the residual of a product, quotient or root may itself underflow.
constexpr double kSmallestWithResidual = 0x1p-900;

// A real number, given the double nearest to it and the sign of what is left over. A NaN residual
// means that it may lie on either side.
Interval Enclose(double nearest, double residual) {
  // Underflow keeps the sign, so nothing lies across zero.
  const bool may_be_lower = !(residual >= 0) && nearest > -kInfinity && Ordinal(nearest) != 0;
  const bool may_be_higher = !(residual <= 0) && nearest < kInfinity && Ordinal(-nearest) != 0;
  return {FromOrdinal(Ordinal(nearest) - (may_be_lower ? 1 : 0)),
          FromOrdinal(Ordinal(nearest) + (may_be_higher ? 1 : 0))};
}

bool IsSpecial(double x) { return x == 0 || !std::isfinite(x); }
bool IsMinute(double x) { return std::abs(x) < kSmallestWithResidual; }

Interval RealSum(double a, double b) {
  if (!std::isfinite(a) || !std::isfinite(b)) return Interval::Of(a + b);
  return Enclose(a + b, SumResidual(a, b));
}

Interval RealProduct(double a, double b) {
  const double product = a * b;
  if (IsSpecial(a) || IsSpecial(b)) return Interval::Of(product);
  return Enclose(product, IsMinute(product) ? kNan : std::fma(a, b, -product));
}

Interval RealQuotient(double a, double b) {
  const double quotient = a / b;
  if (IsSpecial(a) || IsSpecial(b)) return Interval::Of(quotient);
  if (IsMinute(a) || IsMinute(quotient)) return Enclose(quotient, kNan);
  return Enclose(quotient, std::fma(-quotient, b, a) * std::copysign(1.0, b));
}

Interval RealRoot(double x) {
  const double root = std::sqrt(x);
  if (IsSpecial(x)) return Interval::Of(root);
  return Enclose(root, IsMinute(x) ? kNan : std::fma(-root, root, x));
}

}  // namespace

Interval Clip(const Interval& x, double lo, double hi) {
  const Interval clipped{Greater(x.lo, lo), Lesser(x.hi, hi), x.nan};
  return Ordinal(clipped.lo) <= Ordinal(clipped.hi) ? clipped : Interval{.nan = x.nan};
}

Interval WithBothZeros(const Interval& x) {
  return {x.lo == 0 ? -0.0 : x.lo, x.hi == 0 ? 0.0 : x.hi, x.nan};
}

Interval Widen(const Interval& x, double relative, double absolute) {
  if (!x.has_numbers()) return x;
  const auto margin = [&](double end) {
    // Past 1, a value inside the interval can move farther out than the end does.
    const double magnitude = relative > 1 ? x.largest_magnitude() : std::abs(end);
    return magnitude == 0 ? absolute : (relative * magnitude) + absolute;
  };
  return {std::isfinite(x.lo) ? x.lo - margin(x.lo) : x.lo,
          std::isfinite(x.hi) ? -(-x.hi - margin(x.hi)) : x.hi, x.nan};
}

Interval operator-(const Interval& x) { return {-x.hi, -x.lo, x.nan}; }

Interval operator+(const Interval& a, const Interval& b) {
  if (!a.is_bounded() || !b.is_bounded()) return Image(a, b, RealSum);
  return {RealSum(a.lo, b.lo).lo, RealSum(a.hi, b.hi).hi, a.nan || b.nan};
}

Interval operator-(const Interval& a, const Interval& b) { return a + -b; }

Interval operator*(const Interval& a, const Interval& b) {
  if (a.is_point() && b.is_point()) return RealProduct(a.lo, b.lo);
  return Image(a, b, [](double x, double y) { return RealProduct(x, y); });
}

Interval operator/(const Interval& a, const Interval& b) {
  if (a.is_point() && b.is_point()) return RealQuotient(a.lo, b.lo);
  return Image(a, b, [](double x, double y) { return RealQuotient(x, y); });
}

Interval Sqrt(const Interval& x) {
  const Interval domain = Clip(x, -0.0, kInfinity);
  const bool nan = x.nan || x.lo < 0;
  if (!domain.has_numbers()) return {.nan = nan};
  return {RealRoot(domain.lo).lo, RealRoot(domain.hi).hi, nan};
}

Interval Abs(const Interval& x) {
  if (!x.has_numbers()) return x;
  return {std::abs(x.smallest_magnitude()), std::abs(x.largest_magnitude()), x.nan};
}

Interval Square(const Interval& x) {
  if (!x.has_numbers()) return x;
  const Interval magnitude = Abs(x);
  return {RealProduct(magnitude.lo, magnitude.lo).lo, RealProduct(magnitude.hi, magnitude.hi).hi,
          x.nan};
}

Interval Maximum(const Interval& a, const Interval& b) {
  const bool nan = a.nan || b.nan;
  if (!a.has_numbers() || !b.has_numbers()) return {.nan = nan};
  Interval maximum{Greater(a.lo, b.lo), Greater(a.hi, b.hi), nan};
  if (maximum.lo == 0 && (a.Contains(-0.0) || b.Contains(-0.0))) maximum.lo = -0.0;
  return maximum;
}

Interval Minimum(const Interval& a, const Interval& b) { return -Maximum(-a, -b); }

}  // namespace stridewise::reference
