#include "clients/cli/exec/client_target.h"

#include <deque>
#include <utility>
#include <vector>

#include "core/status/macros.h"
#include "server/fuzz_wire.h"
#include "server/program_wire.h"

namespace stridewise::cli {

ClientTarget AsClientTarget(std::shared_ptr<Target> target, const StopToken& stop) {
  if (target == nullptr) return {};
  return [target = std::move(target), &stop](
             const std::vector<TargetTrial>& asked) -> absl::StatusOr<std::vector<TargetAnswer>> {
    std::deque<Program> programs;
    std::vector<Trial> trials(asked.size());
    for (size_t i = 0; i < asked.size(); ++i) {
      for (const Tensor& input : asked[i].inputs) trials[i].inputs.push_back(input.buffer);
      if (i == 0 || !asked[i].repeats_program) {
        ASSIGN_OR_RETURN(programs.emplace_back(), DecodeGraph(asked[i].program, trials[i].inputs));
      }
      trials[i].program = &programs.back();
    }
    ASSIGN_OR_RETURN(std::vector<Answer> answers, target->Run(trials, stop));
    std::vector<TargetAnswer> replies;
    replies.reserve(answers.size());
    for (Answer& answer : answers) {
      replies.push_back({EncodeOutcome(answer.outcome), std::move(answer.message),
                         std::move(answer.outputs), answer.has_layouts, std::move(answer.inputs)});
    }
    return replies;
  };
}

}  // namespace stridewise::cli
