#include "core/program/text/evaluator.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "core/program/text/functions.h"
#include "core/program/text/indexing.h"
#include "core/program/text/input_call.h"
#include "core/program/text/names.h"
#include "core/program/text/operators.h"
#include "core/status/macros.h"

namespace stridewise::text {
namespace {

bool IsStarred(const Expression& item) { return item.kind == Expression::Kind::kStarred; }

// Whether `a, b = c, d` pairs its two sides off.
bool PairsOff(const Expression& target, const Expression& value) {
  return target.kind == Expression::Kind::kTuple && value.kind == Expression::Kind::kTuple &&
         target.children.size() == value.children.size() &&
         absl::c_none_of(value.children, IsStarred);
}

// What a target such as `x.T[0]` subscripts.
absl::Span<const Expression> Subscripted(const Expression& target) {
  return absl::MakeConstSpan(target.children).first(target.children.size() - 1);
}

}  // namespace

absl::StatusOr<ValueIds> Evaluator::Run(const Block& block) {
  ValueIds outputs;
  for (const Statement& statement : block) {
    if (statement.kind != Statement::Kind::kReturn) {
      RETURN_IF_ERROR(Execute(statement));
      continue;
    }
    ASSIGN_OR_RETURN(const Object returned, Evaluate(statement.value));
    tracer_.MoveTo(statement.position);
    RETURN_IF_ERROR(Flatten(returned, outputs));
  }
  return outputs;
}

absl::Status Evaluator::Execute(const Statement& statement) {
  if (statement.kind == Statement::Kind::kAugment) return Augment(statement);
  if (statement.kind == Statement::Kind::kDelete) {
    for (const Expression& name : statement.targets) {
      tracer_.MoveTo(name.position);
      if (variables_.erase(name.word) == 0) return Invalid("unknown name ", Quote(name.word));
    }
    return absl::OkStatus();
  }
  if (statement.targets.empty()) return Evaluate(statement.value).status();
  ASSIGN_OR_RETURN(const Object value, EvaluateFor(statement.targets[0], statement.value));
  for (const Expression& target : statement.targets) RETURN_IF_ERROR(Assign(target, value));
  return absl::OkStatus();
}

absl::Status Evaluator::Augment(const Statement& statement) {
  const Expression& target = statement.targets[0];
  const auto combine = [&](const Object& old) -> absl::StatusOr<Object> {
    ASSIGN_OR_RETURN(const Object operand, Evaluate(statement.value));
    tracer_.MoveTo(statement.position);
    return ApplyAugmented(tracer_, statement.op, old, operand);
  };
  if (target.kind == Expression::Kind::kName) {
    ASSIGN_OR_RETURN(const Object old, EvaluateName(target));
    ASSIGN_OR_RETURN(const Object updated, combine(old));
    return Assign(target, updated);
  }
  ASSIGN_OR_RETURN(const Object container, EvaluateChain(Subscripted(target)));
  ASSIGN_OR_RETURN(const Object index, Evaluate(target.children.back().children[0]));
  tracer_.MoveTo(target.children.back().position);
  ASSIGN_OR_RETURN(const Object old, GetItem(tracer_, container, index));
  ASSIGN_OR_RETURN(const Object updated, combine(old));
  const bool written = As<ValueId>(container) != nullptr && statement.op != Operator::kMatmul;
  return written ? absl::OkStatus() : SetItem(tracer_, container, index, updated);
}

absl::Status Evaluator::Assign(const Expression& target, const Object& value) {
  if (target.kind == Expression::Kind::kName) {
    variables_.insert_or_assign(target.word, value);
    return absl::OkStatus();
  }
  if (target.kind != Expression::Kind::kChain) return Unpack(target, value);
  ASSIGN_OR_RETURN(const Object container, EvaluateChain(Subscripted(target)));
  ASSIGN_OR_RETURN(const Object index, Evaluate(target.children.back().children[0]));
  tracer_.MoveTo(target.children.back().position);
  return SetItem(tracer_, container, index, value);
}

absl::Status Evaluator::Unpack(const Expression& targets, const Object& value) {
  tracer_.MoveTo(targets.position);
  ASSIGN_OR_RETURN(const std::vector<Object> items, tracer_.Iterate(value));
  const bool has_star = absl::c_any_of(targets.children, IsStarred);
  const int64_t wanted = std::ssize(targets.children) - (has_star ? 1 : 0);
  const int64_t spare = std::ssize(items) - wanted;
  if (has_star ? spare < 0 : spare != 0) {
    return tracer_.Misfit(Invalid("cannot unpack ", Describe(value), " of length ", items.size(),
                                  " into ", wanted, wanted == 1 ? " name" : " names"));
  }
  auto next = items.begin();
  for (const Expression& target : targets.children) {
    if (!IsStarred(target)) {
      RETURN_IF_ERROR(Assign(target, *next++));
      continue;
    }
    ASSIGN_OR_RETURN(const Object rest, tracer_.MakeSequence({next, next + spare}, true));
    RETURN_IF_ERROR(Assign(target.children[0], rest));
    next += spare;
  }
  return absl::OkStatus();
}

absl::Status Evaluator::Flatten(const Object& returned, ValueIds& outputs) {
  if (const auto* tensor = As<ValueId>(returned)) {
    if (std::ssize(outputs) == kMaxNodes) return Invalid("more than ", kMaxNodes, " outputs");
    outputs.push_back(*tensor);
    return absl::OkStatus();
  }
  const Sequence* sequence = AsSequence(returned);
  if (sequence == nullptr) {
    return Invalid("a program returns tensors, not ", Describe(returned),
                   IsNumeric(returned) ? "; full([], number) makes one" : "");
  }
  RETURN_IF_ERROR(tracer_.Spend(sequence->items.size()));
  for (const Object& item : sequence->items) RETURN_IF_ERROR(Flatten(item, outputs));
  return absl::OkStatus();
}

bool Evaluator::IsInputCall(const Expression& expression) const {
  return expression.kind == Expression::Kind::kChain && expression.children.size() == 2 &&
         expression.children[0].kind == Expression::Kind::kName &&
         expression.children[0].word == "input" && !variables_.contains("input") &&
         expression.children[1].kind == Expression::Kind::kCall;
}

absl::StatusOr<Object> Evaluator::EvaluateFor(const Expression& target,
                                              const Expression& expression) {
  if (target.kind == Expression::Kind::kName && IsInputCall(expression)) {
    ASSIGN_OR_RETURN(const Arguments arguments, EvaluateArguments(expression.children[1]));
    return DeclareInput(tracer_, arguments, target.word);
  }
  if (!PairsOff(target, expression)) return Evaluate(expression);
  std::vector<Object> items;
  for (size_t i = 0; i < target.children.size(); ++i) {
    ASSIGN_OR_RETURN(items.emplace_back(), EvaluateFor(target.children[i], expression.children[i]));
  }
  return tracer_.MakeSequence(std::move(items));
}

absl::StatusOr<Object> Evaluator::Evaluate(const Expression& expression) {
  using Kind = Expression::Kind;
  const std::vector<Expression>& children = expression.children;
  tracer_.MoveTo(expression.position);
  switch (expression.kind) {
    case Kind::kNone:
      return None();
    case Kind::kEllipsis:
      return Ellipsis();
    case Kind::kNumber:
      return expression.numbers[0];
    case Kind::kString:
      return absl::string_view(expression.word);
    case Kind::kName:
      return EvaluateName(expression);
    case Kind::kTuple:
    case Kind::kList:
      return EvaluateSequence(expression);
    case Kind::kSlice:
      return EvaluateSlice(expression);
    case Kind::kUnary: {
      ASSIGN_OR_RETURN(const Object operand, Evaluate(children[0]));
      tracer_.MoveTo(expression.position);
      return ApplyUnary(tracer_, expression.op, operand);
    }
    case Kind::kComparison:
      return EvaluateComparison(expression);
    case Kind::kConditional: {
      ASSIGN_OR_RETURN(const Object condition, Evaluate(children[1]));
      ASSIGN_OR_RETURN(const bool holds, Test(condition, expression.position));
      return Evaluate(children[holds ? 0 : 2]);
    }
    case Kind::kChain:
      return EvaluateChain(children);
    default:
      return Invalid("'*' spreads a sequence only within a call, a tuple or a list");
  }
}

absl::StatusOr<Object> Evaluator::EvaluateName(const Expression& name) {
  tracer_.MoveTo(name.position);
  if (const auto found = variables_.find(name.word); found != variables_.end())
    return found->second;
  if (std::optional<Object> found = LookUp(Scope::kGlobal, name.word)) return *std::move(found);
  std::vector<std::string> assigned;
  assigned.reserve(variables_.size());
  for (const auto& variable : variables_) assigned.push_back(variable.first);
  return UnknownName(Scope::kGlobal, name.word, std::move(assigned));
}

absl::Status Evaluator::AppendItem(const Expression& item, std::vector<Object>& items) {
  ASSIGN_OR_RETURN(Object value, Evaluate(IsStarred(item) ? item.children[0] : item));
  if (!IsStarred(item)) {
    items.push_back(std::move(value));
    return absl::OkStatus();
  }
  tracer_.MoveTo(item.position);
  ASSIGN_OR_RETURN(const std::vector<Object> spread, tracer_.Iterate(value));
  items.insert(items.end(), spread.begin(), spread.end());
  return absl::OkStatus();
}

absl::StatusOr<Object> Evaluator::EvaluateSequence(const Expression& sequence) {
  std::vector<Object> items(sequence.numbers.begin(), sequence.numbers.end());
  for (const Expression& item : sequence.children) RETURN_IF_ERROR(AppendItem(item, items));
  tracer_.MoveTo(sequence.position);
  return tracer_.MakeSequence(std::move(items), sequence.kind == Expression::Kind::kList);
}

absl::StatusOr<Object> Evaluator::EvaluateSlice(const Expression& slice) {
  ASSIGN_OR_RETURN(const Object start, Evaluate(slice.children[0]));
  ASSIGN_OR_RETURN(const Object stop, Evaluate(slice.children[1]));
  ASSIGN_OR_RETURN(const Object step, Evaluate(slice.children[2]));
  tracer_.MoveTo(slice.position);
  return MakeSlice(tracer_, start, stop, step);
}

absl::StatusOr<bool> Evaluator::Test(const Object& condition, Position position) {
  tracer_.MoveTo(position);
  return tracer_.Test(condition);
}

absl::StatusOr<Object> Evaluator::EvaluateComparison(const Expression& comparison) {
  ASSIGN_OR_RETURN(Object left, Evaluate(comparison.children[0]));
  Object result = Number(true);
  for (const Expression& step : absl::MakeConstSpan(comparison.children).subspan(1)) {
    ASSIGN_OR_RETURN(const bool holds, Test(result, step.position));
    if (!holds) break;
    ASSIGN_OR_RETURN(Object right, Evaluate(step.children[0]));
    tracer_.MoveTo(step.position);
    ASSIGN_OR_RETURN(result, ApplyBinary(tracer_, step.op, left, right));
    left = std::move(right);
  }
  return result;
}

absl::StatusOr<Object> Evaluator::EvaluateChain(absl::Span<const Expression> links) {
  ASSIGN_OR_RETURN(Object value, Evaluate(links[0]));
  for (const Expression& step : links.subspan(1)) {
    tracer_.MoveTo(step.position);
    RETURN_IF_ERROR(tracer_.options().stop->Check());
    ASSIGN_OR_RETURN(value, TakeStep(value, step));
  }
  return value;
}

absl::StatusOr<Object> Evaluator::TakeStep(const Object& value, const Expression& step) {
  if (step.kind == Expression::Kind::kAttribute) return GetAttribute(tracer_, value, step.word);
  if (step.kind == Expression::Kind::kCall) return CallObject(value, step);
  if (step.op == Operator::kAnd || step.op == Operator::kOr) {
    ASSIGN_OR_RETURN(const bool holds, tracer_.Test(value));
    return holds == (step.op == Operator::kOr) ? value : Evaluate(step.children[0]);
  }
  ASSIGN_OR_RETURN(const Object operand, Evaluate(step.children[0]));
  tracer_.MoveTo(step.position);
  if (step.kind == Expression::Kind::kSubscript) return GetItem(tracer_, value, operand);
  return ApplyBinary(tracer_, step.op, value, operand);
}

absl::StatusOr<Object> Evaluator::CallObject(const Object& callee, const Expression& call) {
  const auto* function = As<Function>(callee);
  if (function == nullptr) return Invalid("this is ", Describe(callee), ", which cannot be called");
  if (function->name == "one_of") return EvaluateOneOf(call);
  if (function->name == "require") return EvaluateRequire(call);
  ASSIGN_OR_RETURN(Arguments arguments, EvaluateArguments(call));
  return CallFunction(tracer_, *function, std::move(arguments));
}

// Leaves the tracer at the call.
absl::StatusOr<Arguments> Evaluator::EvaluateArguments(const Expression& call) {
  Arguments arguments;
  for (const Expression& argument : call.children) {
    tracer_.MoveTo(argument.position);
    if (argument.kind == Expression::Kind::kKeyword) {
      ASSIGN_OR_RETURN(Object value, Evaluate(argument.children[0]));
      arguments.keywords.push_back({argument.word, std::move(value)});
    } else if (arguments.keywords.empty()) {
      RETURN_IF_ERROR(AppendItem(argument, arguments.positional));
    } else {
      return Invalid("a positional argument cannot follow a keyword argument");
    }
  }
  tracer_.MoveTo(call.position);
  return arguments;
}

}  // namespace stridewise::text
