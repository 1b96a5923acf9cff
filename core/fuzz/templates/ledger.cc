#include "core/fuzz/templates/ledger.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/program/drawing.h"

namespace stridewise::templates {
namespace {

// Narrowing finds the next multiple of m in about m steps, so this reaches large moduli.
constexpr size_t kLedgerPatience = 100'000;
constexpr int64_t kMaxNarrowings = 4'000'000;
constexpr size_t kMaxFactors = 16;
constexpr int kMaxSpelledDepth = 6;

std::optional<int64_t> SafeProduct(int64_t a, int64_t b) {
  const __int128 product = static_cast<__int128>(a) * b;
  if (product >= Solver::kLimit || product <= -Solver::kLimit) return std::nullopt;
  return static_cast<int64_t>(product);
}

Dim Saturated(Dim dim) {
  return dim.is_constant() ? Dim(std::clamp(dim.constant(), -Solver::kLimit, Solver::kLimit)) : dim;
}

}  // namespace

Ledger::Ledger() { solver_.set_patience(kLedgerPatience); }

Dim Ledger::Free(Range range) {
  Mix(-1, range.low, range.high);
  free_.push_back(Record(solver_.NewVariable(range), {Definition::Kind::kFree}));
  return free_.back();
}

void Ledger::Name(Dim dim, std::string name) {
  if (dim.is_constant() || !definitions_[dim.variable()].name.empty()) return;
  definitions_[dim.variable()].name = std::move(name);
}

Dim Ledger::Fold(Dim dim) const {
  const std::optional<int64_t> known = solver_.Known(dim);
  return known ? Dim(*known) : dim;
}

Dim Ledger::Compute(Operation operation, Dim a, Dim b) {
  if (operation == Operation::kFloorQuotient) Demand(Comparison::kAtMost, 1, b);
  if (failed()) return 1;
  a = Saturated(Fold(a));
  b = Saturated(Fold(b));
  if (operation == Operation::kProduct) return Multiply(a, b);
  const std::optional<Dim> simpler =
      operation == Operation::kFloorQuotient ? Cancel(a, b) : CombineLikeTerms(operation, a, b);
  return simpler ? *simpler : Solve(operation, a, b);
}

Dim Ledger::ExactQuotient(Dim a, Dim b) {
  if (!Demand(Comparison::kAtMost, 1, b)) return 1;
  if (const std::optional<Dim> quotient = Cancel(a, b)) return *quotient;
  const Range range = RangeOf(a);
  Mix(-2, a, b);
  const Dim quotient = Record(
      solver_.NewVariable({std::min<int64_t>(range.low, 0), std::max<int64_t>(range.high, 0)}),
      {Definition::Kind::kExactQuotient, Operation::kFloorQuotient, a, b});
  Demand(Comparison::kEqual, Compute(Operation::kProduct, quotient, b), a);
  return quotient;
}

std::optional<Dim> Ledger::Cancel(Dim a, Dim b) {
  Term whole = TermOf(a);
  const Term part = TermOf(b);
  if (part.coefficient == 0 || whole.coefficient % part.coefficient != 0) return std::nullopt;
  whole.coefficient /= part.coefficient;
  for (const int factor : part.factors) {
    const auto* found = std::find(whole.factors.begin(), whole.factors.end(), factor);
    if (found == whole.factors.end()) return std::nullopt;
    whole.factors.erase(found);
  }
  return Multiply(whole);
}

bool Ledger::Demand(Comparison comparison, Dim a, Dim b) {
  if (failed()) return false;
  if (Holds(comparison, a, b).value_or(false)) return true;
  Mix(-3 - static_cast<int>(comparison), a, b);
  facts_.push_back({comparison, a, b});
  switch (comparison) {
    case Comparison::kEqual:
      failed_ = !solver_.Equal(a, b);
      break;
    case Comparison::kUnequal:
      failed_ = !solver_.Unequal(a, b);
      break;
    case Comparison::kAtMost:
      failed_ = !solver_.AtMost(a, b);
      break;
  }
  return !failed_;
}

std::optional<bool> Ledger::Holds(Comparison comparison, Dim a, Dim b) const {
  if (OperandOf(a) == OperandOf(b)) return comparison != Comparison::kUnequal;
  const Range left = RangeOf(a);
  const Range right = RangeOf(b);
  if (left.low > right.high) return comparison == Comparison::kUnequal;
  if (left.high < right.low) return comparison != Comparison::kEqual;
  if (comparison == Comparison::kAtMost && left.high == right.low) return true;
  return std::nullopt;
}

bool Ledger::too_large() const {
  return definitions_.size() > kMaxVariables || work() > kMaxNarrowings;
}

Ledger::Term Ledger::TermOf(Dim dim) const {
  dim = Fold(dim);
  if (dim.is_constant()) return {dim.constant()};
  const auto found = terms_.find(dim.variable());
  Term term = found == terms_.end() ? Term{1, {dim.variable()}} : found->second;
  for (int& factor : term.factors) {
    factor = solver_.Representative(Dim::Variable(factor)).variable();
  }
  std::sort(term.factors.begin(), term.factors.end());
  return term;
}

Dim Ledger::Multiply(Dim a, Dim b) {
  if (a == 0 || b == 0) return 0;
  if (a == 1 || b == 1) return a == 1 ? b : a;
  Term term = TermOf(a);
  const Term other = TermOf(b);
  const std::optional<int64_t> coefficient = SafeProduct(term.coefficient, other.coefficient);
  if (!coefficient || term.factors.size() + other.factors.size() > kMaxFactors) {
    return Solve(Operation::kProduct, a, b);
  }
  term.coefficient = *coefficient;
  term.factors.insert(term.factors.end(), other.factors.begin(), other.factors.end());
  std::sort(term.factors.begin(), term.factors.end());
  if (term.factors.empty()) return *coefficient;
  if (const auto found = products_.find(term); found != products_.end()) return found->second;
  const Dim product = Solve(Operation::kProduct, a, b);
  if (!product.is_constant()) terms_.emplace(product.variable(), term);
  products_.emplace(std::move(term), product);
  return product;
}

Dim Ledger::Multiply(const Term& term) {
  Dim product = term.coefficient;
  for (const int factor : term.factors) product = Multiply(product, Dim::Variable(factor));
  return product;
}

std::optional<Dim> Ledger::CombineLikeTerms(Operation operation, Dim a, Dim b) {
  Term left = TermOf(a);
  const Term right = TermOf(b);
  if (left.factors.empty() || left.factors != right.factors) return std::nullopt;
  if (operation == Operation::kSum || operation == Operation::kDifference) {
    left.coefficient += operation == Operation::kSum ? right.coefficient : -right.coefficient;
    return Multiply(left);
  }
  if (left.coefficient <= 0 || right.coefficient <= 0 || RangeOf(a).low < 0) return std::nullopt;
  return (left.coefficient < right.coefficient) == (operation == Operation::kMin) ? a : b;
}

Dim Ledger::Solve(Operation operation, Dim a, Dim b) {
  const auto [entry, is_new] = computed_.try_emplace({operation, OperandOf(a), OperandOf(b)});
  if (!is_new) return entry->second;
  Mix(static_cast<int>(operation), a, b);
  Dim result;
  switch (operation) {
    case Operation::kSum:
      result = solver_.Sum(a, b);
      break;
    case Operation::kDifference:
      result = solver_.Difference(a, b);
      break;
    case Operation::kMin:
      result = solver_.Min(a, b);
      break;
    case Operation::kMax:
      result = solver_.Max(a, b);
      break;
    case Operation::kProduct:
      result = SignedProduct(a, b);
      break;
    case Operation::kFloorQuotient:
      result = SignedQuotient(a, b);
      break;
  }
  return entry->second = Record(result, {Definition::Kind::kComputed, operation, a, b});
}

// The solver multiplies only what is not negative: a * b == (a + k) * b - k * b.
Dim Ledger::SignedProduct(Dim a, Dim b) {
  if (RangeOf(a).low >= 0) std::swap(a, b);
  const int64_t lift = -RangeOf(a).low;
  if (lift <= 0 || !solver_.consistent()) return solver_.Product(a, b);
  const Dim raised = SignedProduct(solver_.Sum(a, lift), b);
  return solver_.Difference(raised, SignedProduct(lift, b));
}

// a // b == (a + k * b) // b - k.
Dim Ledger::SignedQuotient(Dim a, Dim b) {
  if (RangeOf(a).low >= 0) return solver_.FloorQuotient(a, b);
  const int64_t lift = (-RangeOf(a).low / RangeOf(b).low) + 1;
  const Dim raised = solver_.Sum(a, solver_.Product(lift, b));
  return solver_.Difference(solver_.FloorQuotient(raised, b), lift);
}

Dim Ledger::Record(Dim result, Definition definition) {
  const size_t known = definitions_.size();
  definitions_.resize(solver_.Save().variables);
  if (!result.is_constant() && static_cast<size_t>(result.variable()) >= known) {
    definitions_[result.variable()] = std::move(definition);
  }
  return result;
}

Ledger::Operand Ledger::OperandOf(Dim dim) const {
  dim = solver_.Representative(Fold(dim));
  return {dim.is_constant(), dim.constant()};
}

void Ledger::Mix(int tag, Dim a, Dim b) {
  fingerprint_ = RandomBits(fingerprint_, tag);
  for (const Dim dim : {a, b}) {
    fingerprint_ = RandomBits(RandomBits(fingerprint_, dim.is_constant() ? 1 : 0), dim.constant());
  }
}

std::string Ledger::Spell(Dim dim) const { return Spell(dim, 0, 0); }

// Sums have precedence 1, and products 2.
std::string Ledger::Spell(Dim dim, int precedence, int depth) const {
  if (dim.is_constant()) return absl::StrCat(dim.constant());
  const auto& [kind, operation, a, b, name] = definitions_[dim.variable()];
  if (!name.empty()) return name;
  if (kind == Definition::Kind::kFree || depth == kMaxSpelledDepth) return "...";
  const auto infix = [&](absl::string_view sign, int own, Dim right, int right_precedence) {
    const std::string text =
        absl::StrCat(Spell(a, own, depth + 1), sign, Spell(right, right_precedence, depth + 1));
    return own < precedence ? absl::StrCat("(", text, ")") : text;
  };
  switch (operation) {
    case Operation::kSum:
      if (b.is_constant() && b.constant() < 0) return infix(" - ", 1, -b.constant(), 2);
      return infix(" + ", 1, b, 1);
    case Operation::kDifference:
      return infix(" - ", 1, b, 2);
    case Operation::kProduct:
      return infix(" * ", 2, b, 3);
    case Operation::kFloorQuotient:
      return infix(" // ", 2, b, 3);
    case Operation::kMin:
    case Operation::kMax:
      break;
  }
  return absl::StrCat(operation == Operation::kMin ? "min(" : "max(", Spell(a, 0, depth + 1), ", ",
                      Spell(b, 0, depth + 1), ")");
}

}  // namespace stridewise::templates
