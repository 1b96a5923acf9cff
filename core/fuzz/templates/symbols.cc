#include "core/fuzz/templates/symbols.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/status/macros.h"

namespace stridewise::templates {
namespace {

using text::As;
using text::Number;
using text::Object;
using text::Operator;
using text::Symbol;

constexpr int kMaxFormulaSteps = 64;
constexpr int64_t kMaxExponent = 16;
constexpr int64_t kMaxShift = 40;
// The floats that are compared as ratios are whole multiples of one over this.
constexpr int64_t kFinestDenominator = 1024;

bool IsComparison(Operator op) { return op >= Operator::kEqual && op <= Operator::kGreaterEqual; }
bool IsSymbol(const Object& object) { return As<Symbol>(object) != nullptr; }

// A float that every integer compares with as it does with `object`.
Object Coarsened(const Object& object) {
  const double* value = std::get_if<double>(As<Number>(object));
  if (value == nullptr || *value == std::floor(*value)) return object;
  return Number(std::floor(*value) + 0.5);
}

}  // namespace

Object Symbols::Make(Meaning meaning) {
  meanings_.push_back(std::move(meaning));
  return static_cast<Symbol>(meanings_.size() - 1);
}

Object Symbols::FromDim(Dim dim) {
  const Range range = ledger_.RangeOf(dim);
  return range.low == range.high ? text::IntObject(range.low) : Make(dim);
}

std::optional<Dim> Symbols::ToDim(const Object& object) const {
  if (const auto* dim = Find<Dim>(object)) return *dim;
  const std::optional<int64_t> value = text::AsIndex(object);
  if (!value || std::abs(*value) >= Solver::kLimit) return std::nullopt;
  return *value;
}

bool Symbols::IsFloat(Symbol symbol) const {
  return Find<Formula>(symbol) != nullptr || Find<UnknownFloat>(symbol) != nullptr;
}

Object Symbols::Unknown(const Number& like) {
  if (std::holds_alternative<double>(like)) return Make(UnknownFloat());
  if (std::holds_alternative<bool>(like)) {
    return Make(Ledger::Fact{Comparison::kEqual, ledger_.Free({0, 1}), 1});
  }
  return Make(ledger_.Free({INT8_MIN, Ledger::kMaxFree}));
}

absl::StatusOr<Object> Symbols::Simplify(const Object& object) {
  if (const auto* dim = Find<Dim>(object); dim != nullptr && !ledger_.Fold(*dim).is_constant()) {
    return object;
  }
  const auto* symbol = As<Symbol>(object);
  return symbol != nullptr && IsFloat(*symbol) ? object : Settle(object);
}

absl::StatusOr<Object> Symbols::Settle(const Object& object) {
  if (const auto* number = Find<Number>(object)) return *number;
  if (const auto* dim = Find<Dim>(object)) return text::IntObject(demands_.Pin(*dim));
  if (Find<UnknownFloat>(object) != nullptr) return Number(1.0);
  if (const auto* formula = Find<Formula>(object)) return Evaluate(Formula(*formula));
  const auto* fact = Find<Ledger::Fact>(object);
  if (fact == nullptr) return object;
  const Number holds = demands_.Test(fact->comparison, fact->a, fact->b);
  meanings_[static_cast<size_t>(std::get<Symbol>(object))] = holds;
  return holds;
}

absl::StatusOr<bool> Symbols::Test(const Object& condition) {
  if (const auto* dim = Find<Dim>(condition)) return demands_.Test(Comparison::kUnequal, *dim, 0);
  ASSIGN_OR_RETURN(const Object settled, Settle(condition));
  return text::IsTrue(settled);
}

absl::StatusOr<Ledger::Fact> Symbols::ToFact(const Object& condition) {
  if (const auto* fact = Find<Ledger::Fact>(condition)) return *fact;
  if (const auto* dim = Find<Dim>(condition)) return Ledger::Fact{Comparison::kUnequal, *dim, 0};
  ASSIGN_OR_RETURN(const bool holds, Test(condition));
  return Ledger::Fact{Comparison::kEqual, holds ? 1 : 0, 1};
}

absl::StatusOr<Object> Symbols::Evaluate(const Formula& formula) {
  std::vector<Object> numbers;
  for (const Object& operand : formula.operands) {
    ASSIGN_OR_RETURN(numbers.emplace_back(), Settle(operand));
  }
  if (formula.builtin != nullptr) return formula.builtin->call(tracer_, numbers);
  return tracer_.Tracer::Calculate(formula.op, numbers[0], numbers[1]);
}

absl::StatusOr<Object> Symbols::Defer(Formula formula) {
  for (const Object& operand : formula.operands) {
    if (Find<UnknownFloat>(operand) != nullptr) return operand;
    if (const auto* inner = Find<Formula>(operand)) formula.steps += inner->steps;
  }
  if (formula.steps > kMaxFormulaSteps) return Evaluate(formula);
  return Make(std::move(formula));
}

absl::StatusOr<Object> Symbols::Calculate(Operator op, const Object& left, const Object& right) {
  ASSIGN_OR_RETURN(const Object a, Simplify(left));
  ASSIGN_OR_RETURN(const Object b, Simplify(right));
  const Formula formula{.op = op, .operands = {a, b}};
  if (!IsSymbol(a) && !IsSymbol(b)) return Evaluate(formula);
  if (IsComparison(op)) {
    const std::optional<Object> condition = Compare(op, a, b);
    return condition ? *condition : Evaluate(formula);
  }
  const auto is_float = [&](const Object& object) {
    const auto* symbol = As<Symbol>(object);
    return symbol != nullptr ? IsFloat(*symbol) : !text::ToInteger(std::get<Number>(object));
  };
  const bool inverts = op == Operator::kPower && text::AsIndex(b).value_or(0) < 0;
  if (op == Operator::kDivide || inverts || is_float(a) || is_float(b)) {
    return op <= Operator::kPower ? Defer(formula) : Evaluate(formula);
  }
  const std::optional<Dim> x = ToDim(a);
  const std::optional<Dim> y = ToDim(b);
  const std::optional<Dim> result = x && y ? CalculateIntegers(op, *x, *y) : std::nullopt;
  if (!result) return Evaluate(formula);
  const Range range = ledger_.RangeOf(*result);
  if (range.low >= Solver::kLimit || range.high <= -Solver::kLimit) {
    return Invalid("arithmetic on dims must stay below 2**61");
  }
  return FromDim(*result);
}

std::optional<Dim> Symbols::CalculateIntegers(Operator op, Dim a, Dim b) {
  const auto is_up_to = [&](int64_t most) {
    return b.is_constant() && b.constant() >= 0 && b.constant() <= most;
  };
  switch (op) {
    case Operator::kAdd:
      return ledger_.Compute(Operation::kSum, a, b);
    case Operator::kSubtract:
      return ledger_.Compute(Operation::kDifference, a, b);
    case Operator::kMultiply:
      return Times(a, b);
    case Operator::kFloorDivide:
      return FloorDivide(a, b);
    case Operator::kModulo: {
      const Dim remainder = ledger_.Compute(Operation::kDifference, a, Times(FloorDivide(a, b), b));
      if (ledger_.RangeOf(b).low > 0) {
        ledger_.Demand(Comparison::kAtMost, 0, remainder);
        ledger_.Demand(Comparison::kAtMost, remainder, ledger_.RangeOf(b).high - 1);
      }
      return remainder;
    }
    case Operator::kPower: {
      if (!is_up_to(kMaxExponent)) return std::nullopt;
      Dim power = 1;
      for (int64_t i = 0; i < b.constant(); ++i) power = Times(power, a);
      return power;
    }
    case Operator::kShiftLeft:
    case Operator::kShiftRight: {
      if (!is_up_to(kMaxShift)) return std::nullopt;
      const int64_t factor = int64_t{1} << static_cast<unsigned>(b.constant());
      return op == Operator::kShiftLeft ? Times(a, factor) : FloorDivide(a, factor);
    }
    default:
      return std::nullopt;
  }
}

Dim Symbols::FloorDivide(Dim a, Dim b) {
  if (demands_.Test(Comparison::kAtMost, b, -1)) {
    a = Times(a, -1);
    b = Times(b, -1);
  }
  demands_.set_subject("the division");
  demands_.Need(Comparison::kAtMost, 1, b);
  // Only a division that is not enforced can be by zero.
  if (ledger_.RangeOf(b).low < 1) return ledger_.Free({0, Ledger::kMaxFree});
  return ledger_.Compute(Operation::kFloorQuotient, a, b);
}

std::optional<Object> Symbols::Compare(Operator op, const Object& left, const Object& right) {
  if (Find<UnknownFloat>(left) != nullptr || Find<UnknownFloat>(right) != nullptr) {
    return Unknown(false);
  }
  const std::optional<Ratio> x = ToRatio(ToDim(right) ? Coarsened(left) : left);
  const std::optional<Ratio> y = ToRatio(ToDim(left) ? Coarsened(right) : right);
  if (!x || !y) return std::nullopt;
  Dim a = Times(x->numerator, y->denominator);
  Dim b = Times(y->numerator, x->denominator);
  if (op == Operator::kEqual) return Make(Ledger::Fact{Comparison::kEqual, a, b});
  if (op == Operator::kNotEqual) return Make(Ledger::Fact{Comparison::kUnequal, a, b});
  if (op == Operator::kGreater || op == Operator::kGreaterEqual) std::swap(a, b);
  if (op == Operator::kLess || op == Operator::kGreater) a = ledger_.Compute(Operation::kSum, a, 1);
  return Make(Ledger::Fact{Comparison::kAtMost, a, b});
}

std::optional<Symbols::Ratio> Symbols::ToRatio(const Object& object) {
  if (const std::optional<Dim> dim = ToDim(object)) return Ratio{*dim};
  if (const auto* number = As<Number>(object)) {
    for (int64_t denominator = 1; denominator <= kFinestDenominator; denominator *= 2) {
      const double scaled = text::ToDouble(*number) * static_cast<double>(denominator);
      if (scaled != std::floor(scaled) || std::abs(scaled) > 0x1p60) continue;
      return Ratio{static_cast<int64_t>(scaled), denominator};
    }
  }
  const auto* formula = Find<Formula>(object);
  if (formula == nullptr || formula->builtin != nullptr || formula->op > Operator::kDivide) {
    return std::nullopt;
  }
  const std::optional<Ratio> x = ToRatio(formula->operands[0]);
  std::optional<Ratio> y = ToRatio(formula->operands[1]);
  if (!x || !y) return std::nullopt;
  if (formula->op == Operator::kDivide) {
    if (ledger_.RangeOf(y->numerator).low < 0) return std::nullopt;
    ledger_.Demand(Comparison::kAtMost, 1, y->numerator);
    std::swap(y->numerator, y->denominator);
  }
  const Dim denominator = Times(x->denominator, y->denominator);
  if (formula->op >= Operator::kMultiply) {
    return Ratio{Times(x->numerator, y->numerator), denominator};
  }
  const Dim a = Times(x->numerator, y->denominator);
  const Dim b = Times(y->numerator, x->denominator);
  return Ratio{*CalculateIntegers(formula->op, a, b), denominator};
}

absl::StatusOr<Object> Symbols::Invoke(const text::Builtin& builtin,
                                       absl::Span<const Object> arguments) {
  const absl::string_view name = builtin.name;
  const bool picks = name == "min" || name == "max";
  Formula formula{.builtin = &builtin, .operands = {arguments.begin(), arguments.end()}};
  if (const text::Sequence* items = AsSequence(arguments[0]);
      picks && arguments.size() == 1 && items != nullptr &&
      absl::c_any_of(items->items, IsSymbol)) {
    RETURN_IF_ERROR(tracer_.Spend(items->items.size()));
    formula.operands = items->items;
    formula.operands.push_back(items->items[0]);  // A lone argument would be taken for a sequence.
  }
  for (Object& operand : formula.operands) {
    ASSIGN_OR_RETURN(operand, Simplify(operand));
  }
  if (absl::c_none_of(formula.operands, IsSymbol)) return Evaluate(formula);
  if (const std::optional<Dim> result = InvokeOnIntegers(name, formula.operands)) {
    return FromDim(*result);
  }
  const bool gives_float =
      name == "float" || name == "abs" ||
      (text::FindBuiltin(text::Scope::kMath, name) != nullptr && name != "floor" && name != "ceil");
  return gives_float ? Defer(std::move(formula)) : Evaluate(formula);
}

std::optional<Dim> Symbols::InvokeOnIntegers(absl::string_view name,
                                             absl::Span<const Object> arguments) {
  std::optional<Dim> result = ToDim(arguments[0]);
  if (name == "abs" && result) return ledger_.Compute(Operation::kMax, *result, Times(*result, -1));
  if ((name == "min" || name == "max") && arguments.size() > 1) {
    for (const Object& argument : arguments.subspan(1)) {
      const std::optional<Dim> next = ToDim(argument);
      if (!result || !next) return std::nullopt;
      result = ledger_.Compute(name == "min" ? Operation::kMin : Operation::kMax, *result, *next);
    }
    return result;
  }
  if (name != "floor" && name != "ceil" && name != "int") return std::nullopt;
  const std::optional<Ratio> ratio = ToRatio(arguments[0]);
  if (!ratio) return std::nullopt;
  auto [numerator, denominator] = *ratio;
  if (name == "ceil" || (name == "int" && demands_.Test(Comparison::kAtMost, numerator, -1))) {
    const Dim spare = ledger_.Compute(Operation::kSum, denominator, -1);
    numerator = ledger_.Compute(Operation::kSum, numerator, spare);
  }
  return ledger_.Compute(Operation::kFloorQuotient, numerator, denominator);
}

}  // namespace stridewise::templates
