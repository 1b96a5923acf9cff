#include "tests/faults/altered_target.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/fuzz/device_target.h"
#include "core/reference/walk.h"
#include "core/status/macros.h"

namespace stridewise::faults {
namespace {

std::string MessageFor(Outcome outcome, const Op& op) {
  if (outcome == Outcome::kCrash) return "segmentation fault";
  if (outcome == Outcome::kHang) return "no answer in time";
  return absl::StrCat("cannot compile ", op.name);
}

}  // namespace

AlteredTarget::AlteredTarget(const std::vector<Alteration>& alterations) {
  for (const Alteration& alteration : alterations) {
    Rule& rule = rules_.emplace_back(Rule{alteration});
    for (const Op* op : AllOps()) {
      if (IsAmong(*op, alteration.ops)) rule.ops.insert(op);
    }
  }
}

bool AlteredTarget::Concerns(const Program& program) const {
  for (const Rule& rule : rules_) {
    for (size_t i = 0; i < program.nodes.size(); ++i) {
      if (rule.ops.contains(program.nodes[i].op) && rule.alteration.when({program, i})) return true;
    }
  }
  return false;
}

template <typename Effect, typename Visit>
void AlteredTarget::ForEachEffect(const Site& site, const Visit& visit) const {
  for (const auto& [alteration, ops] : rules_) {
    const Effect* effect = std::get_if<Effect>(&alteration.effect);
    if (effect != nullptr && ops.contains(site.node().op) && alteration.when(site)) visit(*effect);
  }
}

absl::StatusOr<std::vector<Tensor>> AlteredTarget::Execute(Program program,
                                                           absl::Span<const BufferPtr> inputs,
                                                           const StopToken& stop) const {
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    const Site site(program, i);
    ForEachEffect<PassEffect>(site, [&](PassEffect pass) { pass(site, program); });
  }
  std::vector<std::vector<KernelEffect>> changes(program.nodes.size());
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    ForEachEffect<KernelEffect>({program, i},
                                [&](KernelEffect each) { changes[i].push_back(each); });
  }
  // The walk keeps the storages of outputs, and a fused kernel reads those of earlier nodes.
  const size_t output_count = program.outputs.size();
  for (const Node& node : program.nodes) {
    program.outputs.insert(program.outputs.end(), node.results.begin(), node.results.end());
  }
  reference::Memory memory(program, inputs, /*accuracy=*/nullptr, DefaultAllocator(), stop);
  RETURN_IF_ERROR(Walk(program, memory, stop, [&](reference::Task& task) {
    const Kernel kernel(program, task, memory, stop);
    if (task.node().results.empty() || kernel.size() == 0) return;
    for (const KernelEffect change : changes[kernel.position()]) change(kernel);
  }));
  program.outputs.resize(output_count);
  return memory.Outputs();
}

absl::Status AlteredTarget::AlterOutputs(const Program& program,
                                         std::vector<Tensor>& outputs) const {
  absl::Status status;
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    const Site site(program, i);
    ForEachEffect<OutputEffect>(site, [&](OutputEffect change) {
      for (size_t o = 0; o < outputs.size(); ++o) {
        if (!absl::c_linear_search(site.node().results, program.outputs[o])) continue;
        absl::StatusOr<Tensor> changed = change(site, outputs[o]);
        status.Update(changed.status());
        if (changed.ok()) outputs[o] = *std::move(changed);
      }
    });
  }
  return status;
}

absl::StatusOr<Answer> AlteredTarget::RunOne(const Trial& trial, const StopToken& stop) const {
  const Program& program = *trial.program;
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    std::optional<Outcome> failure;
    ForEachEffect<Outcome>({program, i}, [&](Outcome outcome) { failure = outcome; });
    if (failure) return Answer{*failure, MessageFor(*failure, *program.nodes[i].op)};
  }
  Answer answer{.has_layouts = true};
  ASSIGN_OR_RETURN(answer.inputs, CopyInputs(trial, DefaultAllocator()));
  absl::StatusOr<std::vector<Tensor>> outputs = Execute(program, answer.inputs, stop);
  RETURN_IF_ERROR(stop.Check());
  if (absl::IsAborted(outputs.status())) {
    return Answer{Outcome::kCrash, std::string(outputs.status().message())};
  }
  if (!outputs.ok()) return AnswerFor(outputs.status());
  answer.outputs = *std::move(outputs);
  RETURN_IF_ERROR(AlterOutputs(program, answer.outputs));
  return answer;
}

absl::StatusOr<std::vector<Answer>> AlteredTarget::Run(absl::Span<const Trial> trials,
                                                       const StopToken& stop) {
  std::vector<Answer> answers(trials.size());
  for (size_t i = 0; i < trials.size(); ++i) {
    ASSIGN_OR_RETURN(answers[i], RunOne(trials[i], stop));
  }
  return answers;
}

}  // namespace stridewise::faults
