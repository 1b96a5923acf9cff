#include "core/fuzz/templates/search.h"

#include <algorithm>
#include <numeric>

namespace stridewise::templates {
namespace {

// After this many neighbours of the aim have failed, the range is bisected.
constexpr int kNeighbours = 6;
constexpr int64_t kStepsPerBranch = 4;
// A step costs more where each variable has many constraints.
constexpr size_t kVariablesPerStep = 256;

class Searcher {
 public:
  Searcher(Solver& solver, absl::Span<const Dim> order, SizeAim aim, int64_t& effort)
      : solver_(solver),
        order_(order),
        aim_(aim),
        effort_(effort),
        step_cost_(1 + static_cast<int64_t>(solver.Save().variables / kVariablesPerStep)) {
    solver.set_patience(std::max<int64_t>(effort / step_cost_ / 4, 0));
  }

  Outcome From(size_t place) {
    while (place < order_.size() && solver_.Known(order_[place])) ++place;
    if (place == order_.size()) return Outcome::kFound;
    const Range range = solver_.RangeOf(order_[place]);
    return Around(place, std::clamp(aim_(place, range), range.low, range.high), 0);
  }

 private:
  // Tries `value`, then all below it, then all above.
  Outcome Around(size_t place, int64_t value, int misses) {
    const Dim dim = order_[place];
    const Range range = solver_.RangeOf(dim);
    Outcome outcome = Outcome::kRefuted;
    for (const Range part :
         {Range{value, value}, {range.low, value - 1}, {value + 1, range.high}}) {
      if (part.low > part.high) continue;
      if (effort_ <= 0) return Outcome::kUnknown;
      const Solver::Checkpoint before = solver_.Save();
      const bool fits = part.low == part.high
                            ? solver_.Equal(dim, part.low)
                            : solver_.AtMost(part.low, dim) && solver_.AtMost(dim, part.high);
      const auto steps = static_cast<int64_t>(solver_.Save().changes - before.changes);
      effort_ -= (kStepsPerBranch + steps) * step_cost_;
      Outcome inner = solver_.gave_up() ? Outcome::kUnknown : Outcome::kRefuted;
      if (fits) inner = Within(place, value, misses);
      if (inner == Outcome::kFound) return inner;
      if (inner == Outcome::kUnknown) outcome = inner;
      solver_.Restore(before);
    }
    return outcome;
  }

  Outcome Within(size_t place, int64_t missed, int misses) {
    const Range left = solver_.RangeOf(order_[place]);
    if (left.low == left.high) return From(place + 1);
    const int64_t next = misses < kNeighbours ? std::clamp(missed, left.low, left.high)
                                              : std::midpoint(left.low, left.high);
    return Around(place, next, misses + 1);
  }

  Solver& solver_;
  absl::Span<const Dim> order_;
  SizeAim aim_;
  int64_t& effort_;
  int64_t step_cost_;
};

}  // namespace

Outcome SearchSizes(Solver& solver, absl::Span<const Dim> order, SizeAim aim, int64_t& effort) {
  return Searcher(solver, order, aim, effort).From(0);
}

}  // namespace stridewise::templates
