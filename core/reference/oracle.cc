#include "core/reference/oracle.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/reference/memory.h"
#include "core/reference/ordering.h"
#include "core/reference/walk.h"
#include "core/status/macros.h"

namespace stridewise::reference {
namespace {

bool IsCertain(const Array& array, Effort& effort) {
  for (const int64_t i : effort.UpTo(array.size())) {
    if (!array[i].is_point()) return false;
  }
  return true;
}

// Keeps the input of a task whose positions are an output, if they are uncertain.
void KeepUncertainPositions(const Program& program, Task& task,
                            std::vector<UncertainPositions>& kept) {
  const Node& node = task.node();
  const std::optional<int> result = PositionResult(node);
  if (!result) return;
  const ValueIds& outputs = program.outputs;
  const auto* output = std::find(outputs.begin(), outputs.end(), node.results[*result]);
  if (output == outputs.end() || IsCertain(task.result(*result), task)) return;
  const Array input = task["input"];
  std::optional<Array> copy = task.Temporary(input.dtype(), input.shape());
  if (!copy) return;
  task.Copy(input, *copy);
  kept.push_back({static_cast<int>(output - outputs.begin()), &node, *std::move(copy)});
}

void ForgetOverwritten(const Program& program, const Node& node,
                       std::vector<UncertainPositions>& kept) {
  for (const ValueId id : node.results) {
    std::erase_if(kept, [&](const UncertainPositions& positions) {
      return program[program.outputs[positions.output]].storage == program[id].storage;
    });
  }
}

}  // namespace

absl::StatusOr<Acceptance> Accept(const Program& program, absl::Span<const BufferPtr> inputs,
                                  const Accuracy& accuracy, Allocator& allocator,
                                  const StopToken& stop) {
  Acceptance acceptance;
  Memory memory(program, inputs, &accuracy, allocator, stop);
  RETURN_IF_ERROR(Walk(program, memory, stop, [&](Task& task) {
    acceptance.may_fail |= task.may_fail();
    ForgetOverwritten(program, task.node(), acceptance.uncertain_positions);
    KeepUncertainPositions(program, task, acceptance.uncertain_positions);
  }));
  for (const ValueId id : program.outputs) acceptance.outputs.push_back(memory[id]);
  for (const Input& input : program.inputs) {
    acceptance.input_storages.push_back(memory.Bounds(program[input.value].storage));
  }
  return acceptance;
}

}  // namespace stridewise::reference
