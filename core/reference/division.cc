#include "core/reference/division.h"

#include <cmath>

namespace stridewise::reference {
namespace {

bool HaveOppositeSigns(double rest, double b) { return rest != 0 && (rest < 0) != (b < 0); }

// The numbers of BoundFmod. Where the whole quotient is known, the result is linear.
Interval FmodOfRanges(const Interval& a, const Interval& b) {
  const double reach = b.largest_magnitude();
  const Interval any{std::signbit(a.lo) ? Greater(a.lo, -reach) : 0.0,
                     std::signbit(a.hi) ? -0.0 : Lesser(a.hi, reach)};
  const Interval whole = Image(a / b, [](double q) { return std::trunc(q); });
  if (whole.lo != whole.hi || !whole.is_bounded()) return any;
  if (whole.lo == 0) return a;
  return Clip(WithBothZeros(a - (whole * b)), any.lo, any.hi);
}

}  // namespace

double FloorQuotient(double a, double b) {
  if (b == 0) return a / b;
  const double rest = std::fmod(a, b);
  const double whole = std::round((a - rest) / b) - (HaveOppositeSigns(rest, b) ? 1 : 0);
  return whole == 0 ? std::copysign(0.0, a / b) : whole;
}

Interval BoundFloorQuotient(const Interval& a, const Interval& b, const Rounding& rounding) {
  if (a.lo < a.hi && !a.is_bounded()) return Interval::Anything();
  const Interval whole =
      Image(a, b, [](double x, double y) { return Interval::Of(FloorQuotient(x, y)); });
  // Rounding to a whole number removes the errors of the division only while they are below 1/2.
  const double drift = rounding.FormulaDrift(3);
  if (!whole.has_numbers() || whole.largest_magnitude() * drift < 0.5) return whole;
  return Widen(whole, drift, 1);
}

Interval BoundFmod(const Interval& a, const Interval& b) {
  if (!a.has_numbers() || !b.has_numbers()) return {.nan = true};
  if (a.lo == a.hi && b.lo == b.hi) {
    return Image(a, b, [](double x, double y) { return Interval::Of(std::fmod(x, y)); });
  }
  Interval rest = FmodOfRanges(a, b);
  rest.nan = a.nan || b.nan || !a.is_bounded() || b.has_zero();
  return rest;
}

double Remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return HaveOppositeSigns(rest, b) ? rest + b : rest;
}

Interval BoundRemainder(const Interval& a, const Interval& b) {
  const Interval rest = BoundFmod(a, b);
  // For the positive divisors; the negative ones are their mirror image.
  const auto onto_side_of = [](const Interval& x, const Interval& divisors) {
    const Interval divisor = Clip(divisors, kSmallestDouble, kInfinity);
    if (!divisor.has_numbers()) return Interval{.nan = x.nan};
    const Interval moved = Clip(x, -kInfinity, -kSmallestDouble) + divisor;
    return Hull(Clip(x, -0.0, kInfinity), Clip(moved, 0.0, kInfinity));
  };
  return Hull(onto_side_of(rest, b), -onto_side_of(-rest, -b));
}

}  // namespace stridewise::reference
