#include "core/dims/solver.h"

#include <algorithm>

namespace stridewise {
namespace {

constexpr int64_t kLimit = Solver::kLimit;
constexpr Range kEverything{-kLimit, kLimit};

// The values that Solve tries for one variable, and the dead ends that it meets in all.
constexpr int kTriesPerVariable = 12;
constexpr int kMaxDeadEnds = 16;
constexpr int kTurnsOfACycle = 4;

int64_t Saturate(int64_t value) { return std::clamp(value, -kLimit, kLimit); }
int64_t Add(int64_t a, int64_t b) { return Saturate(Saturate(a) + Saturate(b)); }
int64_t Subtract(int64_t a, int64_t b) { return Add(a, -Saturate(b)); }

int64_t Multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kLimit : Saturate(product);
}

int64_t DivideUp(int64_t a, int64_t b) { return (a / b) + (a % b > 0 ? 1 : 0); }

Range Subtract(Range a, Range b) { return {Subtract(a.low, b.high), Subtract(a.high, b.low)}; }

// The values near `first`, by turns below and above it, and last of all the lowest.
int64_t Candidate(Range range, int64_t first, int attempt) {
  if (attempt == kTriesPerVariable - 1) return range.low;
  const int64_t distance = (attempt + 1) / 2;
  return attempt % 2 == 1 ? first - distance : first + distance;
}

}  // namespace

void Solver::Reserve(size_t variables) {
  variables_.reserve(variables);
  changes_.reserve(2 * variables);
  watches_.reserve(variables);
  constraints_.reserve(variables / 2);
}

Dim Solver::NewVariable(Range range) {
  const auto index = static_cast<int>(variables_.size());
  variables_.push_back({{Saturate(range.low), Saturate(range.high)}, index, -1});
  consistent_ = consistent_ && range.low <= range.high;
  return Dim::Variable(index);
}

Dim Solver::Sum(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Compute(Operation::kSum, a, b);
  if (a == 0 || b == 0) return a == 0 ? b : a;
  return Define(Kind::kSum, a, b);
}

Dim Solver::Difference(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Compute(Operation::kDifference, a, b);
  if (b.is_constant()) return Sum(a, -Saturate(b.constant()));
  const Dim difference = NewVariable(Subtract(RangeOf(a), RangeOf(b)));
  Require({Kind::kSum, difference, b, a});
  return difference;
}

Dim Solver::Min(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Compute(Operation::kMin, a, b);
  if (RangeOf(a).high <= RangeOf(b).low) return a;
  if (RangeOf(b).high <= RangeOf(a).low) return b;
  return Define(Kind::kMin, a, b);
}

Dim Solver::Max(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Compute(Operation::kMax, a, b);
  if (RangeOf(a).high <= RangeOf(b).low) return b;
  if (RangeOf(b).high <= RangeOf(a).low) return a;
  return Define(Kind::kMax, a, b);
}

Dim Solver::Product(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Compute(Operation::kProduct, a, b);
  if (a == 1 || b == 1) return a == 1 ? b : a;
  return Define(Kind::kProduct, a, b);
}

Dim Solver::Product(absl::Span<const Dim> factors) {
  Dim product = 1;
  for (const Dim factor : factors) product = Product(product, factor);
  return product;
}

Dim Solver::FloorQuotient(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Compute(Operation::kFloorQuotient, a, b);
  if (b == 1) return a;
  if (a.is_constant() && b.is_constant()) return a.constant() / b.constant();
  const Dim quotient = NewVariable({0, RangeOf(a).high});
  const Dim multiple = Product(quotient, b);
  const Dim remainder = NewVariable({0, RangeOf(b).high - 1});
  Require({Kind::kSum, multiple, remainder, a});
  if (!b.is_constant()) Require({Kind::kAtMost, Sum(remainder, 1), b});
  return quotient;
}

Dim Solver::CeilQuotient(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return DivideUp(a.constant(), b.constant());
  return FloorQuotient(Sum(a, Sum(b, -1)), b);
}

std::optional<Dim> Solver::ExactQuotient(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->ExactQuotient(a, b);
  if (b == 1) return a;
  if (a.is_constant() && b.is_constant()) {
    if (a.constant() % b.constant() != 0) return std::nullopt;
    return a.constant() / b.constant();
  }
  const Dim quotient = NewVariable({0, RangeOf(a).high});
  if (!Require({Kind::kProduct, quotient, b, a})) return std::nullopt;
  return quotient;
}

bool Solver::Equal(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Demand(Comparison::kEqual, a, b);
  if (a.is_constant()) return b.is_constant() ? a == b : Confine(b, RangeOf(a));
  if (b.is_constant()) return Confine(a, RangeOf(b));
  const int first = RootOf(a.variable());
  const int second = RootOf(b.variable());
  return first == second || Merge(std::min(first, second), std::max(first, second));
}

bool Solver::Equal(absl::Span<const Dim> a, absl::Span<const Dim> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](Dim x, Dim y) { return Equal(x, y); });
}

bool Solver::Unequal(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Demand(Comparison::kUnequal, a, b);
  if (RangeOf(a).high < RangeOf(b).low || RangeOf(b).high < RangeOf(a).low) return true;
  return Representative(a) != Representative(b) && Require({Kind::kUnequal, a, b});
}

bool Solver::AtMost(Dim a, Dim b) {
  if (proxy_ != nullptr) return proxy_->Demand(Comparison::kAtMost, a, b);
  if (RangeOf(a).high <= RangeOf(b).low || Representative(a) == Representative(b)) return true;
  if (RangeOf(a).low > RangeOf(b).high) return false;
  if (a.is_constant()) return Confine(b, {a.constant(), kLimit});
  if (b.is_constant()) return Confine(a, {-kLimit, b.constant()});
  return Require({Kind::kAtMost, a, b});
}

bool Solver::Is(Dim dim, int64_t value) {
  if (proxy_ != nullptr) return proxy_->Is(dim, value);
  return Known(dim) == value || !Unequal(dim, value);
}

int64_t Solver::Suggest(Dim dim, int64_t preferred) const {
  if (proxy_ != nullptr) return proxy_->Suggest(dim);
  return std::clamp(preferred, RangeOf(dim).low, RangeOf(dim).high);
}

void Solver::Restore(const Checkpoint& checkpoint) {
  for (; changes_.size() > checkpoint.changes; changes_.pop_back()) {
    const Change& change = changes_.back();
    variables_[change.variable].range = change.before;
    variables_[change.variable].parent = change.variable;
  }
  for (; watches_.size() > checkpoint.watches; watches_.pop_back()) {
    variables_[watches_.back().variable].newest_watch = watches_.back().next;
  }
  constraints_.resize(checkpoint.constraints);
  variables_.resize(checkpoint.variables);
  consistent_ = true;
  gave_up_ = false;
}

bool Solver::Solve(absl::FunctionRef<int64_t(Range)> prefer) {
  int budget = kMaxDeadEnds;
  return consistent_ && Search(0, prefer, budget);
}

bool Solver::Search(size_t variable, absl::FunctionRef<int64_t(Range)> prefer, int& budget) {
  const auto is_open = [&](size_t i) {
    const Variable& v = variables_[i];
    return v.parent == static_cast<int>(i) && v.range.low != v.range.high;
  };
  while (variable < variables_.size() && !is_open(variable)) ++variable;
  if (variable == variables_.size()) return true;
  const Range range = variables_[variable].range;
  const int64_t first = std::clamp(prefer(range), range.low, range.high);
  const Checkpoint before = Save();
  for (int attempt = 0; attempt < kTriesPerVariable && budget > 0; ++attempt) {
    const int64_t value = Candidate(range, first, attempt);
    if (value < range.low || value > range.high) continue;
    const Dim dim = Dim::Variable(static_cast<int>(variable));
    if (Confine(dim, {value, value}) && Search(variable + 1, prefer, budget)) return true;
    Restore(before);
    --budget;
  }
  return false;
}

bool Solver::Merge(int root, int child) {
  if (!consistent_) return false;
  const size_t first_change = changes_.size();
  const Range range = variables_[child].range;
  Narrow(Dim::Variable(root), range);
  changes_.push_back({child, range});
  variables_[child].parent = root;
  for (int w = variables_[child].newest_watch; w >= 0; w = watches_[w].next) {
    AddWatch(root, watches_[w].constraint);
  }
  return variables_[root].newest_watch < 0 ? consistent_ : Propagate(first_change);
}

bool Solver::Confine(Dim dim, Range range) {
  const size_t first_change = changes_.size();
  Narrow(dim, range);
  return Propagate(first_change);
}

void Solver::AddWatch(int root, int constraint) {
  watches_.push_back({root, constraint, variables_[root].newest_watch});
  variables_[root].newest_watch = static_cast<int>(watches_.size()) - 1;
}

bool Solver::Require(const Constraint& constraint) {
  if (!consistent_) return false;
  const auto index = static_cast<int>(constraints_.size());
  constraints_.push_back(constraint);
  for (const Dim dim : {constraint.a, constraint.b, constraint.c}) {
    if (!dim.is_constant()) AddWatch(RootOf(dim.variable()), index);
  }
  const size_t first_change = changes_.size();
  Revise(constraint);
  return Propagate(first_change);
}

Dim Solver::Define(Kind kind, Dim a, Dim b) {
  const Range range = Apply(kind, RangeOf(a), RangeOf(b));
  if (range.low == range.high) return range.low;
  const Dim result = NewVariable(range);
  Require({kind, a, b, result});
  return result;
}

Range Solver::Apply(Kind kind, Range a, Range b) {
  switch (kind) {
    case Kind::kSum:
      return {Add(a.low, b.low), Add(a.high, b.high)};
    case Kind::kProduct:
      return {Multiply(a.low, b.low), Multiply(a.high, b.high)};
    case Kind::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Kind::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    default:
      return kEverything;
  }
}

// The log of changes doubles as the queue of variables whose constraints need another look.
bool Solver::Propagate(size_t first_change) {
  for (size_t i = first_change; consistent_ && i < changes_.size(); ++i) {
    // A variable that keeps coming back shows a cycle sooner.
    const auto is_same = [&](const Change& x) { return x.variable == changes_[i].variable; };
    const size_t steps = i - first_change;
    if (steps > patience_ &&
        (steps > patience_ + (2 * variables_.size()) ||
         std::count_if(&changes_[first_change], &changes_[i], is_same) >= kTurnsOfACycle)) {
      consistent_ = false;
      gave_up_ = true;
    }
    const int newest = variables_[changes_[i].variable].newest_watch;
    for (int w = newest; consistent_ && w >= 0; w = watches_[w].next) {
      Revise(constraints_[watches_[w].constraint]);
    }
  }
  return consistent_;
}

void Solver::Revise(const Constraint& constraint) {
  const auto& [kind, a, b, c] = constraint;
  // What these narrow comes round again, so each side may go by the others' ranges on entry.
  const Range left = RangeOf(a);
  const Range right = RangeOf(b);
  const auto narrow = [&](Dim dim, Range known, Range range) {
    if (range.low > known.low || range.high < known.high) Narrow(dim, range);
  };
  if (kind == Kind::kUnequal) {
    Exclude(a, right);
    return Exclude(b, left);
  }
  if (kind == Kind::kAtMost) {
    narrow(a, left, {-kLimit, right.high});
    return narrow(b, right, {left.low, kLimit});
  }
  const Range known = RangeOf(c);
  const Range computed = Apply(kind, left, right);
  narrow(c, known, computed);
  // Every pair of operands gives a result that is allowed.
  if (known.low <= computed.low && computed.high <= known.high) return;
  const Range result = RangeOf(c);
  switch (kind) {
    case Kind::kSum:
      narrow(a, left, Subtract(result, right));
      return narrow(b, right, Subtract(result, left));
    case Kind::kProduct:
      ReviseFactor(a, right, result);
      return ReviseFactor(b, RangeOf(a), result);
    case Kind::kMin:
      narrow(a, left, {result.low, right.low > result.high ? result.high : kLimit});
      return narrow(b, right, {result.low, left.low > result.high ? result.high : kLimit});
    default:
      narrow(a, left, {right.high < result.low ? result.low : -kLimit, result.high});
      return narrow(b, right, {left.high < result.low ? result.low : -kLimit, result.high});
  }
}

void Solver::ReviseFactor(Dim factor, Range other, Range product) {
  // A saturated product says nothing about how large its factors are.
  const bool bounded = other.low > 0 && product.high < kLimit;
  Narrow(factor, {other.high > 0 ? DivideUp(product.low, other.high) : 0,
                  bounded ? product.high / other.low : kLimit});
}

void Solver::Exclude(Dim dim, Range value) {
  if (value.low != value.high) return;
  if (RangeOf(dim).low == value.low) Narrow(dim, {value.low + 1, kLimit});
  if (RangeOf(dim).high == value.low) Narrow(dim, {-kLimit, value.low - 1});
}

void Solver::Narrow(Dim dim, Range range) {
  const Range before = RangeOf(dim);
  const Range after{std::max(before.low, range.low), std::min(before.high, range.high)};
  if (after.low > after.high) {
    consistent_ = false;
  } else if (after != before) {
    const int root = RootOf(dim.variable());
    changes_.push_back({root, before});
    variables_[root].range = after;
  }
}

}  // namespace stridewise
