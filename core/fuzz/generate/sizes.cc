#include "core/fuzz/generate/sizes.h"

#include <algorithm>

#include "absl/algorithm/container.h"

namespace stridewise {
namespace {

constexpr int kQuickAttempts = 4;
constexpr int kSolveAttempts = 6;
constexpr int kPlacesPerSize = 4;
constexpr int kTriesPerSize = 7;

// Operands of reductions and products come first, since long rows matter most there.
const Shape& DrawShape(const Template& pattern, Random& random) {
  if (!pattern.nodes.empty() && random.Percent(50)) {
    const size_t first = random.Below(pattern.nodes.size());
    for (size_t i = 0; i < pattern.nodes.size(); ++i) {
      const Call& call = pattern.nodes[(first + i) % pattern.nodes.size()].call;
      if (std::holds_alternative<ReductionOp>(call.op->code) ||
          std::holds_alternative<MatmulOp>(call.op->code)) {
        const ValueIds operands = call.AllOperands();
        return pattern[random.Pick(operands)].shape;
      }
    }
  }
  return random.Pick(pattern.types).shape;
}

// Each attempt is more modest than the last: first in its usual sizes, and then in its long ones.
class SizeAttempt {
 public:
  SizeAttempt(Template& pattern, const Setting& setting, int number)
      : pattern_(pattern),
        solver_(pattern.solver),
        palette_(setting.palette),
        random_(setting.random),
        listed_(!setting.menu.listed_sizes.empty()),
        smallest_(*absl::c_min_element(palette_.sizes)),
        number_(number) {}

  bool Run() {
    if (palette_.size_range.low == 0 && !listed_) Place(0);
    const int64_t most_long = kSolveAttempts - 1 - number_;
    for (int64_t i = 0; i < std::min<int64_t>(std::ssize(palette_.long_sizes), most_long); ++i) {
      Place(palette_.long_sizes[i]);
    }
    if (number_ < 2 && smallest_ > 1) AvoidOnes();
    const bool solved = number_ < kQuickAttempts
                            ? SettleInTurn()
                            : solver_.Solve([&](Range range) { return Prefer(range); });
    return solved && AreSmallEnough(1);
  }

 private:
  bool IsOpen(Dim dim) const { return !solver_.Known(dim); }

  // Keeps what `require` did only if it succeeds.
  template <typename Require>
  bool Try(Require require) {
    const Solver::Checkpoint before = solver_.Save();
    if (require()) return true;
    solver_.Restore(before);
    return false;
  }

  // Whether every tensor keeps within bounds if its open sizes are at least `least`.
  bool AreSmallEnough(int64_t least) const {
    for (const TensorType& type : pattern_.types) {
      int64_t count = 1;
      for (const Dim size : type.shape) {
        const Range range = solver_.RangeOf(size);
        // Each size is within `max_elements`, so this cannot overflow.
        count *= std::max<int64_t>(range.low, range.low == range.high ? 1 : least);
        if (count > palette_.max_elements) return false;
      }
    }
    return true;
  }

  // Gives some dimension this size, if one is found that can have it.
  void Place(int64_t size) {
    for (int i = 0; i < kPlacesPerSize; ++i) {
      const Shape& shape = DrawShape(pattern_, random_);
      if (shape.empty()) continue;
      const Dim dim = random_.Percent(35) ? shape.back() : random_.Pick(shape);
      const Range range = solver_.RangeOf(dim);
      if (range.low == range.high || size < range.low || size > range.high) continue;
      const int64_t others = size >= 4096 ? 1 : smallest_;
      if (Try([&] { return solver_.Equal(dim, size) && AreSmallEnough(others); })) return;
    }
  }

  // Else the parts of a cat, and the factors of a reshape, would mostly be of size 1.
  void AvoidOnes() {
    for (const TensorType& type : pattern_.types) {
      for (const Dim dim : type.shape) {
        const Range range = solver_.RangeOf(dim);
        if (range.low < 2 && range.high >= 2) Try([&] { return solver_.AtMost(2, dim); });
      }
    }
  }

  int64_t Prefer(Range range) {
    int64_t size = random_.Pick(palette_.sizes);
    if (number_ > 0 && random_.Percent(20 * number_)) {
      size = listed_ ? smallest_ : std::min<int64_t>(size, number_ <= 2 ? 2 : 1);
    }
    return size >= range.low || number_ > 2 ? size : range.low + random_.Between(0, 2);
  }

  // Takes the first size that raises no conflict: the preferred one, those near it, or the least.
  bool Settle(Dim dim) {
    const Range range = solver_.RangeOf(dim);
    const int64_t first = std::clamp(Prefer(range), range.low, range.high);
    for (int i = 0; i < kTriesPerSize; ++i) {
      const int64_t size = first + (i % 2 == 1 ? (i + 1) / 2 : -i / 2);
      if (size < range.low || size > range.high || (i > 0 && size == 0)) continue;
      if (Try([&] { return solver_.Equal(dim, size); })) return true;
    }
    return solver_.Equal(dim, range.low);
  }

  // Never goes back, so the order counts. Sizes that nothing has raised come first, since the
  // others follow from them; and among those, the ones of the tensors with the most factors.
  bool SettleInTurn() {
    const int64_t unraised = std::max<int64_t>(palette_.size_range.low, 2);
    for (int rank = palette_.ranks.Last(); rank > 0; --rank) {
      for (const TensorType& type : pattern_.types) {
        if (type.rank() != rank) continue;
        for (const Dim dim : type.shape) {
          const Range range = solver_.RangeOf(dim);
          if (range.low < range.high && range.low <= unraised && !Settle(dim)) return false;
        }
      }
    }
    const auto variables = static_cast<int>(solver_.Save().variables);
    for (int i = 0; i < variables; ++i) {
      if (IsOpen(Dim::Variable(i)) && !Settle(Dim::Variable(i))) return false;
    }
    return true;
  }

  Template& pattern_;
  Solver& solver_;
  const Palette& palette_;
  Random& random_;
  bool listed_;  // The user chose the sizes.
  int64_t smallest_;
  int number_;
};

// How many terms go into one element of the result.
int64_t TermsOf(const Template& solved, const Call& call) {
  const auto shape_of = [&](absl::string_view name) {
    return SolvedSizes(solved.solver, solved[call.Operand(name)].shape);
  };
  if (std::holds_alternative<MatmulOp>(call.op->code)) {
    return shape_of(call.op->code == OpCode(MatmulOp::kAddmm) ? "mat1" : "input").back();
  }
  if (std::holds_alternative<MovementOp>(call.op->code)) return ElementCount(shape_of("index"));
  const Dims shape = shape_of("input");
  if (ElementCount(shape) <= kLongSum) return 0;
  const auto rank = static_cast<int>(shape.size());
  const DimSet reduced = ReducedDims(call, rank);
  int64_t terms = 1;
  for (int d = 0; d < rank; ++d) terms *= Contains(reduced, d) ? shape[d] : 1;
  return terms;
}

}  // namespace

bool SolveSizes(Template& pattern, const Setting& setting) {
  const Solver::Checkpoint unsolved = pattern.solver.Save();
  for (int number = 0; number < kSolveAttempts; ++number) {
    if (SizeAttempt(pattern, setting, number).Run()) return true;
    pattern.solver.Restore(unsolved);
  }
  return false;
}

Dims SolvedSizes(const Solver& solver, const Shape& shape) {
  Dims sizes(shape.size());
  for (size_t d = 0; d < shape.size(); ++d) sizes[d] = solver.RangeOf(shape[d]).low;
  return sizes;
}

bool HasLongSum(const Template& solved) {
  return absl::c_any_of(solved.nodes, [&](const TemplateNode& node) {
    return Accumulates(*node.call.op) && IsFloat(solved[node.results[0]].dtype) &&
           TermsOf(solved, node.call) > kLongSum;
  });
}

}  // namespace stridewise
