// Whole quotients and remainders of floats: their values, and their bounds.
#pragma once

#include "core/reference/interval.h"
#include "core/reference/rounding.h"

namespace stridewise::reference {

// Python's a // b: the floor of the real quotient, not of the rounded one.
double FloorQuotient(double a, double b);
Interval BoundFloorQuotient(const Interval& a, const Interval& b, const Rounding& rounding);

// With the sign of `a`.
Interval BoundFmod(const Interval& a, const Interval& b);

// With the sign of `b`, unless it is zero.
double Remainder(double a, double b);
Interval BoundRemainder(const Interval& a, const Interval& b);

}  // namespace stridewise::reference
