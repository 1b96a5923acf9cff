// Runs a syntax tree as Python would. Each operation on a tensor adds a node to the program.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/syntax.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

// After an error, the tracer's position is where it arose. The tree outlives the evaluator.
class Evaluator {
 public:
  explicit Evaluator(Tracer& tracer) : tracer_(tracer) {}

  // The tensors that the block returns, with tuples flattened.
  absl::StatusOr<ValueIds> Run(const Block& block);

 private:
  absl::Status Execute(const Statement& statement);
  absl::Status Augment(const Statement& statement);
  absl::Status Assign(const Expression& target, const Object& value);
  absl::Status Unpack(const Expression& targets, const Object& value);
  absl::Status Flatten(const Object& returned, ValueIds& outputs);

  // `target` is what the value will be assigned to, which gives inputs their names.
  absl::StatusOr<Object> EvaluateFor(const Expression& target, const Expression& expression);
  absl::StatusOr<Object> Evaluate(const Expression& expression);
  absl::StatusOr<Object> EvaluateName(const Expression& name);
  absl::StatusOr<Object> EvaluateSequence(const Expression& sequence);
  absl::StatusOr<Object> EvaluateSlice(const Expression& slice);
  absl::StatusOr<Object> EvaluateComparison(const Expression& comparison);
  // The head of a chain and the steps after it.
  absl::StatusOr<Object> EvaluateChain(absl::Span<const Expression> links);
  absl::StatusOr<Object> TakeStep(const Object& value, const Expression& step);
  absl::StatusOr<Object> CallObject(const Object& callee, const Expression& call);
  absl::StatusOr<Object> EvaluateOneOf(const Expression& call);
  absl::StatusOr<Object> EvaluateRequire(const Expression& call);
  // Requires each part of a conjunction on its own. `call` is where the `require` stands.
  absl::Status RequireAll(const Expression& condition, Position call);
  absl::StatusOr<Arguments> EvaluateArguments(const Expression& call);
  absl::Status AppendItem(const Expression& item, std::vector<Object>& items);
  absl::StatusOr<bool> Test(const Object& condition, Position position);

  bool IsInputCall(const Expression& expression) const;

  Tracer& tracer_;
  std::map<std::string, Object> variables_;
};

}  // namespace stridewise::text
