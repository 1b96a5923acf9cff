// A target whose calls a test can count, and whose answers it can change.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/fuzz/judge.h"
#include "core/fuzz/target.h"
#include "core/ops/op.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "core/program/text/print.h"
#include "core/status/macros.h"
#include "tests/faults/altered_target.h"

namespace stridewise {

class WatchedTarget final : public Target {
 public:
  // Sees each call with its answers. An error is the call's.
  using Hook = std::function<absl::Status(absl::Span<const Trial>, std::vector<Answer>&)>;

  explicit WatchedTarget(faults::AlteredTarget inner, Hook hook = nullptr)
      : inner_(std::move(inner)), hook_(std::move(hook)) {}

  absl::StatusOr<std::vector<Answer>> Run(absl::Span<const Trial> batch,
                                          const StopToken& stop) override {
    ++calls;
    trials += std::ssize(batch);
    ASSIGN_OR_RETURN(std::vector<Answer> answers, inner_.Run(batch, stop));
    if (hook_) RETURN_IF_ERROR(hook_(batch, answers));
    for (const Answer& answer : answers) hangs += answer.outcome == Outcome::kHang ? 1 : 0;
    return answers;
  }

  int64_t calls = 0;
  int64_t trials = 0;
  int64_t hangs = 0;

 private:
  faults::AlteredTarget inner_;
  Hook hook_;
};

inline bool HasOp(const Program& program, absl::string_view name) {
  return std::any_of(program.nodes.begin(), program.nodes.end(),
                     [&](const Node& node) { return node.op->name == name; });
}

// What `stridewise check` would say of the program's text.
inline absl::StatusOr<Verdict> VerdictOnText(const faults::AlteredTarget& target,
                                             const Program& program) {
  ASSIGN_OR_RETURN(const Program parsed, ParseProgram(PrintProgram(program)));
  ASSIGN_OR_RETURN(const BoundInputs inputs, BindInputs(parsed));
  const Trial trial{&parsed, inputs.buffers};
  ASSIGN_OR_RETURN(const Answer answer, target.RunOne(trial));
  ASSIGN_OR_RETURN(const Judgement judgement, Judge(trial, answer, StrictProfile()));
  return judgement.verdict;
}

}  // namespace stridewise
