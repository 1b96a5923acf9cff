#include "core/reference/summation.h"

#include <algorithm>
#include <bit>

namespace stridewise::reference {
namespace {

bool IsExact(const Terms& terms, const Rounding& rounding) {
  const double peak = std::max(terms.positive, terms.negative);
  return terms.quantum >= rounding.underflow() && peak <= rounding.largest() &&
         peak * rounding.Drift(1) < terms.quantum;
}

// Each addition errs in proportion to its result. So the total is bounded both by the additions
// that each term goes through, and by the largest partial sum. The last addition is left out.
double ErrorOf(const Terms& terms, int64_t depth, const Rounding& rounding) {
  const auto before_last = [&](int64_t additions) {
    return rounding.Drift(static_cast<double>(std::max<int64_t>(additions - 1, 0)));
  };
  const double mass = terms.positive + terms.negative;
  const double peak = std::max(terms.positive, terms.negative);
  const double by_terms = rounding.Drift(terms.roundings);
  const double by_additions =
      std::min(before_last(depth) * mass, before_last(terms.count - 1) * peak);
  const bool may_underflow = terms.roundings > 0 || rounding.accuracy().may_flush_subnormals;
  return (by_terms * mass) + ((1 + by_terms) * by_additions) +
         (may_underflow ? static_cast<double>(terms.count) * rounding.underflow() : 0);
}

}  // namespace

Interval CompensatedSum::Enclosure() const {
  if (!std::isfinite(residual_)) return {-kInfinity, kInfinity};
  return Interval::Of(sum_) + Interval::Of(residual_);
}

double Quantum(const Interval& x) {
  if (x.lo != x.hi || !std::isfinite(x.lo)) return 0;
  if (x.lo == 0) return kInfinity;
  const double magnitude = std::abs(x.lo);
  const auto bits = std::bit_cast<uint64_t>(magnitude);
  const bool is_power_of_two = (bits << 12U) == 0;
  return is_power_of_two ? magnitude : magnitude - std::bit_cast<double>(bits & (bits - 1));
}

void Terms::Count(const Interval& term) {
  ++length;
  positive += std::max(term.hi, 0.0);
  negative -= std::min(term.lo, 0.0);
  count += term.lo != 0 || term.hi != 0 ? 1 : 0;
  quantum = std::min(quantum, Quantum(term));
}

Interval BoundSum(const Terms& terms, SumOrder order, const Rounding& rounding) {
  // The count of a dot product's nonzero terms is only an upper bound.
  const bool are_zeros =
      terms.positive == 0 && terms.negative == 0 && terms.real.lo == 0 && terms.real.hi == 0;
  if (terms.count == 0 || are_zeros) return {-0.0, 0.0};
  if (IsExact(terms, rounding)) return rounding.Step(terms.real);
  if (!std::isfinite(terms.positive + terms.negative)) return Interval::Anything();

  const int64_t depth = order == SumOrder::kAny
                            ? terms.count - 1
                            : std::min(terms.count - 1, rounding.SumDepth(terms.length));
  const double error = ErrorOf(terms, depth, rounding);
  Interval sum = Widen(terms.real, 0, error);
  if (terms.negative == 0) sum.lo = std::max(sum.lo, 0.0);
  if (terms.positive == 0) sum.hi = std::min(sum.hi, 0.0);

  const bool may_rise = terms.positive > 0 && terms.positive + error > rounding.largest();
  const bool may_fall = terms.negative > 0 && terms.negative + error > rounding.largest();
  if (may_rise) sum.hi = kInfinity;
  if (may_fall) sum.lo = -kInfinity;
  sum.nan = may_rise && may_fall;
  return WithBothZeros(rounding.Step(sum));
}

void IntervalSum::Add(const Interval& term) {
  if (!term.is_bounded()) {
    // A sum never falls when a term rises, so one with a finite end is that, and any amount more.
    if (std::isfinite(term.lo) || std::isfinite(term.hi)) {
      const bool rises = std::isfinite(term.lo);
      Add(Interval::Of(rises ? term.lo : term.hi));
      unbounded_ =
          unbounded_ + Interval{rises ? -0.0 : -kInfinity, rises ? kInfinity : 0.0, term.nan};
    } else {
      unbounded_ = unbounded_ + term;
    }
    return;
  }
  unbounded_.nan |= term.nan;
  lo_.Add(term.lo);
  hi_.Add(term.hi);
  terms_.Count(term);
}

Interval IntervalSum::Total(const Rounding& rounding, SumOrder order) const {
  Terms terms = terms_;
  terms.real = {lo_.Enclosure().lo, hi_.Enclosure().hi};
  return BoundSum(terms, order, rounding) + unbounded_;
}

}  // namespace stridewise::reference
