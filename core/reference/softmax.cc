#include "core/reference/softmax.h"

#include <cmath>

#include "core/reference/accumulate.h"
#include "core/reference/functions.h"

namespace stridewise::reference {
namespace {

// Not far above this, exp overflows in f32.
constexpr double kLargestExponent = 64;

// A lane's exponentials, measured from the most that its maximum may be. An implementation measures
// them from its own maximum; that changes every one by the same factor, which cancels.
class Exponentials {
 public:
  Exponentials(Task& task, const Lane& lane) : task_(task) {
    for (const int64_t i : task.UpTo(lane.size())) max_ = Maximum(max_, lane[i].interval());
    if (!is_bounded()) return;
    Sum sum(task, task.node().operand_dtype);
    for (const int64_t i : task.UpTo(lane.size())) sum.Add(Term(lane[i].interval()));
    sum_ = sum.Total().interval();
  }

  const Interval& max() const { return max_; }

  // A fused kernel may take the maximum from rounded values, and subtract it from unrounded ones.
  bool is_bounded() const {
    return max_.is_bounded() &&
           !(max_.hi - max_.lo > kLargestExponent && task_.rounding().accuracy().may_skip_rounding);
  }

  // Where the maximum may be infinite, x - max may be NaN, and so may everything after it.
  Interval Unbounded() const {
    return max_.lo < max_.hi ? Interval::Anything() : Interval::Of(kNan);
  }

  // The rest require a bounded maximum.

  Interval Share(const Interval& x) const {
    if (!task_.bounds()) return Interval::Of(Term(x).lo / sum_.lo);
    const Rounding& rounding = task_.rounding();
    const Interval share = Widen(rounding.Divide(Term(x), sum_), rounding.Drift(1),
                                 x.hi == -kInfinity ? 0 : Underflow());
    // No share is above 1 by more than the errors of its own term.
    Interval clipped = Clip(share, 0.0, 1 + rounding.Drift(4 * (Ulps() + 2)));
    clipped.nan = max_.nan;
    return clipped;
  }

  Interval LogShare(const Interval& x) const {
    if (!task_.bounds()) return Interval::Of(Shifted(x).lo - std::log(sum_.lo));
    return WithBothZeros(Shifted(x) - LogOfSum());
  }

  Interval LogSum() const {
    if (!task_.bounds()) return Interval::Of(max_.hi + std::log(sum_.lo));
    return WithBothZeros(Interval::Of(max_.hi) + LogOfSum());
  }

 private:
  double Ulps() const { return task_.rounding().function_error().ulps; }
  double Underflow() const { return (Ulps() + 1) * task_.rounding().underflow(); }

  Interval Shifted(const Interval& x) const {
    if (!task_.bounds()) return Interval::Of(x.lo - max_.hi);
    const Interval shifted = x - Interval::Of(max_.hi);
    if (max_.lo == max_.hi) return task_.rounding().Step(shifted);
    return task_.rounding().StepAnywhere(shifted, max_.hi - max_.lo);
  }

  Interval Term(const Interval& x) const {
    const Interval shifted = Shifted(x);
    const Interval term = Image(shifted, [](double v) { return std::exp(v); });
    const bool is_exact = shifted.hi == -kInfinity || (shifted.lo == 0 && shifted.hi == 0);
    if (!task_.bounds() || is_exact) return term;
    const Rounding& rounding = task_.rounding();
    return Clip(rounding.StepAnywhere(Widen(term, rounding.FormulaDrift(2 * Ulps()))), 0.0,
                kInfinity);
  }

  // An implementation's own logarithm is larger by as much as its maximum is smaller.
  Interval LogOfSum() const {
    const Rounding& rounding = task_.rounding();
    const Interval log = BoundLog(sum_, rounding);
    if (max_.lo == max_.hi) return rounding.Step(log);
    const double offset = max_.hi - max_.lo;
    return rounding.StepAnywhere(Widen(log, 0, rounding.Drift(2 * Ulps()) * offset), offset);
  }

  Task& task_;
  Interval max_ = Interval::Of(-kInfinity);
  Interval sum_;
};

template <typename Function>
void MapLane(Task& task, const Lane& lane, const Lane& result, Function function) {
  const Exponentials exponentials(task, lane);
  const bool is_bounded = exponentials.is_bounded();
  for (const int64_t i : task.UpTo(lane.size())) {
    result.Set(
        i, is_bounded ? (exponentials.*function)(lane[i].interval()) : exponentials.Unbounded());
  }
}

}  // namespace

Interval LogSumExp(Task& task, const Lane& lane) {
  const Exponentials exponentials(task, lane);
  const Interval& max = exponentials.max();
  if (exponentials.is_bounded()) return exponentials.LogSum();
  return max.lo < max.hi ? Interval::Anything() : max;
}

void Softmax(Task& task, const Lane& lane, const Lane& result) {
  MapLane(task, lane, result, &Exponentials::Share);
}

void LogSoftmax(Task& task, const Lane& lane, const Lane& result) {
  MapLane(task, lane, result, &Exponentials::LogShare);
}

}  // namespace stridewise::reference
