#include "core/reference/walk.h"

#include <utility>
#include <variant>
#include <vector>

#include "core/ops/op.h"
#include "core/reference/quantized.h"
#include "core/status/macros.h"

namespace stridewise::reference {
namespace {

ValueIds ValuesUsedBy(const Node& node) {
  ValueIds values = node.AllOperands();
  values.insert(values.end(), node.results.begin(), node.results.end());
  return values;
}

// For each storage, the last node that needs it, or null if it outlives them all.
std::vector<const Node*> LastUsers(const Program& program) {
  std::vector<const Node*> users(program.storage_bytes.size());
  for (const Node& node : program.nodes) {
    for (const ValueId id : ValuesUsedBy(node)) users[program[id].storage] = &node;
  }
  for (const Input& input : program.inputs) users[program[input.value].storage] = nullptr;
  for (const ValueId id : program.outputs) users[program[id].storage] = nullptr;
  return users;
}

// A result that is cast, or that overwrites a storage, is computed into a temporary first.
bool IsStaged(const Program& program, const Node& node, size_t i) {
  return node.write != WriteMode::kNone || node.result_dtypes[i] != program[node.results[i]].dtype;
}

absl::StatusOr<Task::Results> PrepareResults(const Program& program, const Node& node,
                                             Memory& memory) {
  Task::Results results;
  for (size_t i = 0; i < node.results.size(); ++i) {
    const ValueId id = node.results[i];
    if (IsStaged(program, node, i)) {
      ASSIGN_OR_RETURN(Array staged,
                       memory.Temporary(node.result_dtypes[i], program[id].layout.shape));
      results.push_back(std::move(staged));
    } else {
      RETURN_IF_ERROR(memory.BeginWrite(id));
      results.push_back(memory[id]);
    }
  }
  return results;
}

absl::Status StoreResults(const Program& program, Task& task, Memory& memory) {
  const Node& node = task.node();
  for (size_t i = 0; i < node.results.size(); ++i) {
    const ValueId id = node.results[i];
    if (IsStaged(program, node, i)) {
      RETURN_IF_ERROR(memory.BeginWrite(id));
      task.Copy(task.result(static_cast<int>(i)), memory[id]);
    }
    RETURN_IF_ERROR(task.status());
    RETURN_IF_ERROR(memory.EndWrite(id));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Walk(const Program& program, Memory& memory, const StopToken& stop,
                  absl::FunctionRef<void(Task&)> inspect) {
  const std::vector<const Node*> last_users = LastUsers(program);
  for (const Node& node : program.nodes) {
    RETURN_IF_ERROR(stop.Check());
    if (!node.aliases) {
      ASSIGN_OR_RETURN(Task::Results results, PrepareResults(program, node, memory));
      Task task(node, memory, std::move(results), stop);
      if (!IsQuantized(node.operand_dtype) || !ComputeOnQuantized(task)) {
        std::visit([&](auto op) { Compute(op, task); }, node.op->code);
      }
      RETURN_IF_ERROR(task.status());
      inspect(task);
      RETURN_IF_ERROR(StoreResults(program, task, memory));
    }
    for (const ValueId id : ValuesUsedBy(node)) {
      if (last_users[program[id].storage] == &node) memory.Free(program[id].storage);
    }
  }
  return absl::OkStatus();
}

}  // namespace stridewise::reference
