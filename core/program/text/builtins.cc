#include "core/program/text/builtins.h"

#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/status/macros.h"

namespace stridewise::text {
namespace {

using Given = absl::Span<const Object>;

absl::StatusOr<Number> NumberIn(const Object& object) {
  if (const auto* number = As<Number>(object)) return *number;
  return Invalid("expected a number, not ", Describe(object));
}

absl::StatusOr<Object> Absolute(Tracer& /*tracer*/, Given given) {
  ASSIGN_OR_RETURN(const Number number, NumberIn(given[0]));
  return Calculate(std::signbit(ToDouble(number)) ? Operator::kNegate : Operator::kPlus, number);
}

// The first of the numbers that no later one `kBeats`.
template <Operator kBeats>
absl::StatusOr<Object> Extreme(Tracer& tracer, Given given) {
  std::vector<Object> items;
  if (given.size() == 1) {
    ASSIGN_OR_RETURN(items, tracer.Iterate(given[0]));
    given = items;
  }
  if (given.empty()) return Invalid("the sequence is empty");
  std::optional<Number> best;
  for (const Object& item : given) {
    if (As<ValueId>(item) != nullptr) return Invalid("the tensor must come first; or use clamp");
    ASSIGN_OR_RETURN(const Number number, NumberIn(item));
    ASSIGN_OR_RETURN(const Number beats, Calculate(kBeats, number, best.value_or(number)));
    if (!best || std::get<bool>(beats)) best = number;
  }
  return *best;
}

absl::StatusOr<Object> ToFloat(Tracer& /*tracer*/, Given given) {
  if (const auto* word = As<absl::string_view>(given[0])) {
    double value = 0;
    if (!absl::SimpleAtod(*word, &value)) return Invalid(Quote(*word), " is not a number");
    return Number(value);
  }
  ASSIGN_OR_RETURN(const Number number, NumberIn(given[0]));
  return Number(ToDouble(number));
}

template <double (*kRound)(double)>
absl::StatusOr<Object> ToWhole(Tracer& /*tracer*/, Given given) {
  ASSIGN_OR_RETURN(const Number number, NumberIn(given[0]));
  if (const std::optional<Integer> integer = ToInteger(number)) return Number(*integer);
  const double whole = kRound(ToDouble(number));
  if (std::abs(whole) < 0x1p100) return Number(static_cast<Integer>(whole));
  return Invalid(ToString(Scalar::Float(whole)), " cannot be an integer");
}

template <double (*kFunction)(double)>
absl::StatusOr<Object> RealFunction(Tracer& tracer, Given given) {
  ASSIGN_OR_RETURN(const Number number, NumberIn(given[0]));
  const double x = ToDouble(number);
  const double y = kFunction(x);
  if (std::isfinite(y) || std::isnan(x) || (std::isinf(x) && std::isinf(y))) return Number(y);
  return tracer.Misfit(Invalid(ToString(Scalar::Float(x)), " is out of range"));
}

absl::StatusOr<Object> Length(Tracer& tracer, Given given) {
  if (const Sequence* sequence = AsSequence(given[0])) {
    return IntObject(std::ssize(sequence->items));
  }
  const auto* tensor = As<ValueId>(given[0]);
  if (tensor == nullptr) return Invalid(Describe(given[0]), " has no length");
  if (tracer.RankOf(*tensor) == 0) return tracer.Misfit(Invalid("a 0-d tensor has no length"));
  return tracer.Size(*tensor, 0);
}

template <bool kIsList>
absl::StatusOr<Object> Collect(Tracer& tracer, Given given) {
  ASSIGN_OR_RETURN(std::vector<Object> items, tracer.Iterate(given[0]));
  return tracer.MakeSequence(std::move(items), kIsList);
}

absl::StatusOr<Object> Range(Tracer& tracer, Given given) {
  std::array<Integer, 3> bounds = {0, 0, 1};
  size_t next = given.size() == 1 ? 1 : 0;
  for (const Object& object : given) {
    const std::optional<int64_t> bound = AsIndex(object);
    if (!bound) return Invalid("expected an integer, not ", Describe(object));
    bounds[next++] = *bound;
  }
  const auto [start, stop, step] = bounds;
  if (step == 0) return Invalid("the step cannot be zero");
  RETURN_IF_ERROR(tracer.CheckAffordable((stop - start) / step));
  std::vector<Object> items;
  for (Integer i = start; step > 0 ? i < stop : i > stop; i += step) items.emplace_back(Number(i));
  return tracer.MakeSequence(std::move(items));
}

constexpr auto kGlobalFunctions = std::to_array<Builtin>({
    {"abs", Absolute, 1, true},
    {"max", Extreme<Operator::kGreater>, SIZE_MAX, true},
    {"min", Extreme<Operator::kLess>, SIZE_MAX, true},
    {"float", ToFloat},
    {"int", ToWhole<std::trunc>},
    {"len", Length},
    {"list", Collect<true>},
    {"tuple", Collect<false>},
    {"range", Range, 3},
});

constexpr auto kMathFunctions = std::to_array<Builtin>({
    {"sqrt", RealFunction<std::sqrt>},
    {"exp", RealFunction<std::exp>},
    {"log", RealFunction<std::log>},
    {"log2", RealFunction<std::log2>},
    {"log10", RealFunction<std::log10>},
    {"sin", RealFunction<std::sin>},
    {"cos", RealFunction<std::cos>},
    {"tanh", RealFunction<std::tanh>},
    {"floor", ToWhole<std::floor>},
    {"ceil", ToWhole<std::ceil>},
});

}  // namespace

absl::Span<const Builtin> Builtins(Scope scope) {
  if (scope == Scope::kGlobal) return kGlobalFunctions;
  if (scope == Scope::kMath) return kMathFunctions;
  return {};
}

const Builtin* FindBuiltin(Scope scope, absl::string_view name) {
  for (const Builtin& builtin : Builtins(scope)) {
    if (builtin.name == name) return &builtin;
  }
  return nullptr;
}

absl::StatusOr<Object> CallBuiltin(Tracer& tracer, const Builtin& builtin,
                                   const Arguments& arguments) {
  const Given given = arguments.positional;
  if (given.empty()) return Invalid(builtin.name, ": an argument is missing");
  if (given.size() > builtin.most_arguments || !arguments.keywords.empty()) {
    return Invalid(builtin.name, ": too many arguments");
  }
  absl::StatusOr<Object> result = tracer.Invoke(builtin, given);
  if (result.ok()) return result;
  return Invalid(builtin.name, ": ", result.status().message());
}

}  // namespace stridewise::text
