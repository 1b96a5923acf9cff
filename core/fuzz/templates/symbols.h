// Python's arithmetic on numbers that are still open.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/templates/demands.h"
#include "core/program/text/builtins.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::templates {

// Integers and their comparisons go to the solver. A float is put off, since most never decide a
// size. Where the solver has no such operation, the operands are pinned to numbers.
class Symbols {
 public:
  Symbols(text::Tracer& tracer, Demands& demands)
      : tracer_(tracer), demands_(demands), ledger_(demands.ledger()) {}

  // A number, if only one value is left.
  text::Object FromDim(Dim dim);
  // Of an integer, open or not.
  std::optional<Dim> ToDim(const text::Object& object) const;
  bool IsFloat(text::Symbol symbol) const;
  // Any number of the type of `like`. What it turns out to be is checked in the instance.
  text::Object Unknown(const text::Number& like);

  // These take numbers and symbols alike.
  absl::StatusOr<text::Object> Calculate(text::Operator op, const text::Object& left,
                                         const text::Object& right);
  absl::StatusOr<text::Object> Invoke(const text::Builtin& builtin,
                                      absl::Span<const text::Object> arguments);
  absl::StatusOr<text::Object> Settle(const text::Object& object);
  absl::StatusOr<bool> Test(const text::Object& condition);
  // A comparison that holds exactly if `condition` is true.
  absl::StatusOr<Ledger::Fact> ToFact(const text::Object& condition);

 private:
  // A float that is `builtin` of the operands, or without that, `op` of them.
  struct Formula {
    text::Operator op = text::Operator::kAdd;
    const text::Builtin* builtin = nullptr;
    std::vector<text::Object> operands;
    int steps = 1;  // Its own and those of its operands.
  };
  struct UnknownFloat {};
  using Meaning = std::variant<Dim, Ledger::Fact, Formula, UnknownFloat, text::Number>;
  struct Ratio {
    Dim numerator;
    Dim denominator = 1;  // Positive.
  };

  text::Object Make(Meaning meaning);
  template <typename T>
  const T* Find(const text::Object& object) const {
    const auto* symbol = text::As<text::Symbol>(object);
    return symbol == nullptr ? nullptr : std::get_if<T>(&meanings_[static_cast<size_t>(*symbol)]);
  }

  // A number in the place of what has one value, and of a condition.
  absl::StatusOr<text::Object> Simplify(const text::Object& object);
  absl::StatusOr<text::Object> Defer(Formula formula);
  absl::StatusOr<text::Object> Evaluate(const Formula& formula);
  std::optional<Dim> CalculateIntegers(text::Operator op, Dim a, Dim b);
  Dim FloorDivide(Dim a, Dim b);
  std::optional<text::Object> Compare(text::Operator op, const text::Object& left,
                                      const text::Object& right);
  std::optional<Dim> InvokeOnIntegers(absl::string_view name,
                                      absl::Span<const text::Object> arguments);
  std::optional<Ratio> ToRatio(const text::Object& object);
  Dim Times(Dim a, Dim b) { return ledger_.Compute(Operation::kProduct, a, b); }

  text::Tracer& tracer_;
  Demands& demands_;
  Ledger& ledger_;
  std::vector<Meaning> meanings_;  // By symbol.
};

}  // namespace stridewise::templates
