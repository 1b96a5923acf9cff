#include "core/reference/bound.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace stridewise::reference {
namespace {

std::string EndsToString(Scalar lo, Scalar hi, DType dtype) {
  const std::string first = ToString(Cast(lo, dtype), dtype);
  const std::string last = ToString(Cast(hi, dtype), dtype);
  return first == last ? first : absl::StrCat("[", first, ", ", last, "]");
}

}  // namespace

Range Wrap(absl::int128 lo, absl::int128 hi, DType dtype) {
  if (dtype == DType::kBool) return Range::OfTruth(lo <= 0 && hi >= 0, lo != 0 || hi != 0);
  const auto spare = static_cast<uint64_t>(64 - (8 * SizeOf(dtype)));
  const uint64_t high = static_cast<uint64_t>(lo) << spare;
  const int64_t first =
      IsSigned(dtype) ? static_cast<int64_t>(high) >> spare : static_cast<int64_t>(high >> spare);
  if (lo == hi) return Range::Of(first);
  const absl::int128 last = first + (hi - lo);
  if (last > MaxInteger(dtype)) return Bound::Unknown(dtype).range();
  return {first, static_cast<int64_t>(last)};
}

Bound Bound::Unknown(DType dtype) {
  if (IsFloat(dtype)) return Interval::Anything();
  return Range{MinInteger(dtype), MaxInteger(dtype)};
}

Range Truth(const Bound& x) {
  if (!x.is_float()) return Wrap(x.range().lo, x.range().hi, DType::kBool);
  const Interval real = x.interval();
  return Range::OfTruth(real.has_zero(), real.nan || real.lo < 0 || real.hi > 0);
}

Bound Hull(const Bound& a, const Bound& b) {
  if (a.is_float()) return Hull(a.interval(), b.interval());
  return Range{std::min(a.range().lo, b.range().lo), std::max(a.range().hi, b.range().hi)};
}

Bound Larger(const Bound& a, const Bound& b) {
  if (a.is_float()) return Maximum(a.interval(), b.interval());
  return Range{std::max(a.range().lo, b.range().lo), std::max(a.range().hi, b.range().hi)};
}

Bound Smaller(const Bound& a, const Bound& b) {
  if (a.is_float()) return Minimum(a.interval(), b.interval());
  return Range{std::min(a.range().lo, b.range().lo), std::min(a.range().hi, b.range().hi)};
}

std::string ToString(const Bound& x, DType dtype) {
  if (!x.is_float()) {
    return EndsToString(Scalar::Int(x.range().lo), Scalar::Int(x.range().hi), dtype);
  }
  const Interval real = x.interval();
  if (!real.has_numbers()) return "nan";
  return absl::StrCat(EndsToString(Scalar::Float(real.lo), Scalar::Float(real.hi), dtype),
                      real.nan ? " or nan" : "");
}

}  // namespace stridewise::reference
