// Constraints on dimension variables, solved by narrowing their ranges.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/dims/dim.h"

namespace stridewise {

// The integers from `low` to `high`, both included.
struct Range {
  int64_t low = 0;
  int64_t high = 0;

  friend bool operator==(const Range&, const Range&) = default;
};

// On constants, every method is plain arithmetic and stores nothing, so one rule serves both to
// infer shapes and to constrain them. Arithmetic saturates at plus or minus kLimit, which is beyond
// any valid size.
//
// Each new constraint narrows the ranges at once. That finds most conflicts, but only Solve
// proves that there is none. After a conflict, the solver is of use only to Restore.
class Solver {
 public:
  static constexpr int64_t kLimit = int64_t{1} << 61U;

  enum class Operation : uint8_t { kSum, kDifference, kMin, kMax, kProduct, kFloorQuotient };
  enum class Comparison : uint8_t { kEqual, kUnequal, kAtMost };

  // Answers in the solver's place while it is set. A user's template has one, to learn what each
  // rule demands, and to explore the branches that the solver would settle.
  class Proxy {
   public:
    virtual ~Proxy() = default;
    virtual Dim Compute(Operation operation, Dim a, Dim b) = 0;
    virtual std::optional<Dim> ExactQuotient(Dim a, Dim b) = 0;
    virtual bool Demand(Comparison comparison, Dim a, Dim b) = 0;
    virtual bool Is(Dim dim, int64_t value) = 0;
    virtual bool Repeats(Dim size, Dim other) = 0;
    virtual int64_t Suggest(Dim dim) = 0;
  };
  void set_proxy(Proxy* proxy) { proxy_ = proxy; }

  // A cycle such as a < b < a shaves one value a step, so narrowing counts as a conflict once it
  // has taken this many steps, and two more for each variable.
  void set_patience(size_t steps) { patience_ = steps; }
  // Whether the last conflict was of that kind, which proves nothing.
  bool gave_up() const { return gave_up_; }

  // Makes room for about this many variables and their constraints.
  void Reserve(size_t variables);

  Dim NewVariable(Range range);

  Range RangeOf(Dim dim) const {
    return dim.is_constant() ? Range{dim.constant(), dim.constant()}
                             : variables_[RootOf(dim.variable())].range;
  }
  // The oldest of the variables that have been required to equal `dim`; a constant is its own.
  Dim Representative(Dim dim) const {
    return dim.is_constant() ? dim : Dim::Variable(RootOf(dim.variable()));
  }
  // The value, if only one is left.
  std::optional<int64_t> Known(Dim dim) const {
    const Range range = RangeOf(dim);
    return range.low == range.high ? std::optional(range.low) : std::nullopt;
  }

  Dim Sum(Dim a, Dim b);
  Dim Difference(Dim a, Dim b);
  Dim Min(Dim a, Dim b);
  Dim Max(Dim a, Dim b);
  // The operands of these are not negative, and a divisor is positive.
  Dim Product(Dim a, Dim b);
  Dim Product(absl::Span<const Dim> factors);
  Dim FloorQuotient(Dim a, Dim b);
  Dim CeilQuotient(Dim a, Dim b);
  // Requires that `b` divide `a`; nullopt if it cannot.
  std::optional<Dim> ExactQuotient(Dim a, Dim b);

  // Each requires a relation, and returns false if it cannot hold.
  [[nodiscard]] bool Equal(Dim a, Dim b);
  [[nodiscard]] bool Equal(absl::Span<const Dim> a, absl::Span<const Dim> b);
  [[nodiscard]] bool Unequal(Dim a, Dim b);
  [[nodiscard]] bool AtMost(Dim a, Dim b);

  // For a rule that branches on a size: whether `dim` is `value`. If that is open, it is settled
  // that it is not.
  bool Is(Dim dim, int64_t value);
  // For a rule that broadcasts: whether `size` is a 1 that repeats to meet `other`. If that is
  // open, it does not.
  bool Repeats(Dim size, Dim other) const {
    return proxy_ != nullptr ? proxy_->Repeats(size, other) : Known(size) == 1;
  }
  // For a rule that needs a number: one in the range of `dim`, as near `preferred` as may be.
  int64_t Suggest(Dim dim, int64_t preferred) const;

  // Whether no conflict has been found.
  bool consistent() const { return consistent_; }

  struct Checkpoint {
    size_t variables = 0;
    size_t constraints = 0;
    size_t changes = 0;
    size_t watches = 0;
  };
  Checkpoint Save() const {
    return {variables_.size(), constraints_.size(), changes_.size(), watches_.size()};
  }
  // Forgets all that came after `checkpoint`, at which there was no conflict.
  void Restore(const Checkpoint& checkpoint);

  // Gives every variable one value, in the order of their making, or returns false. `prefer` names
  // a value in the range to try first. The search is bounded, so it may miss a rare solution.
  [[nodiscard]] bool Solve(absl::FunctionRef<int64_t(Range)> prefer);

 private:
  // Equal variables form a tree, whose root holds their range and watches all their constraints.
  struct Variable {
    Range range;
    int parent;
    int newest_watch;  // -1 ends a list.
  };
  // c == a + b, c == a * b, c == min(a, b), c == max(a, b), a != b and a <= b.
  enum class Kind : uint8_t { kSum, kProduct, kMin, kMax, kUnequal, kAtMost };
  struct Constraint {
    Kind kind;
    Dim a;
    Dim b;
    Dim c;
  };
  // One constraint on a variable, in a list that is linked from the newest.
  struct Watch {
    int variable;
    int constraint;
    int next;
  };
  // A root was narrowed, or was put under another.
  struct Change {
    int variable;
    Range before;
  };

  int RootOf(int variable) const {
    while (variables_[variable].parent != variable) variable = variables_[variable].parent;
    return variable;
  }
  bool Merge(int root, int child);
  bool Confine(Dim dim, Range range);
  void AddWatch(int root, int constraint);
  bool Require(const Constraint& constraint);
  Dim Define(Kind kind, Dim a, Dim b);
  static Range Apply(Kind kind, Range a, Range b);
  bool Propagate(size_t first_change);
  void Revise(const Constraint& constraint);
  void ReviseFactor(Dim factor, Range other, Range product);
  void Exclude(Dim dim, Range value);
  void Narrow(Dim dim, Range range);
  bool Search(size_t variable, absl::FunctionRef<int64_t(Range)> prefer, int& budget);

  std::vector<Variable> variables_;
  std::vector<Watch> watches_;
  std::vector<Constraint> constraints_;
  std::vector<Change> changes_;
  Proxy* proxy_ = nullptr;
  size_t patience_ = 64;
  bool consistent_ = true;
  bool gave_up_ = false;
};

}  // namespace stridewise
