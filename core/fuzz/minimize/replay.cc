#include "core/fuzz/minimize/replay.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/fuzz/minimize/draft.h"
#include "core/reference/interpreter.h"

namespace stridewise::minimize {

Replay::Replay(const Program& program, Allocator& allocator, const StopToken& stop)
    : program_(program),
      allocator_(allocator),
      stop_(stop),
      needed_until_(program.storage_bytes.size()) {
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    for (const ValueId id : UsesOf(program.nodes[i])) needed_until_[program[id].storage] = i + 1;
    for (const ValueId id : program.nodes[i].results) needed_until_[program[id].storage] = i + 1;
  }
  for (const ValueId id : program.outputs)
    needed_until_[program[id].storage] = program.nodes.size();
  Restart();
}

std::optional<Tensor> Replay::At(size_t nodes, ValueId id) {
  if (nodes < done_) Restart();
  if (nodes > done_ && !AdvanceTo(nodes)) return std::nullopt;
  const Value& value = program_[id];
  if (storages_[value.storage] == nullptr) return std::nullopt;
  return Tensor{value.dtype, value.layout, storages_[value.storage], value.quantization};
}

void Replay::Restart() {
  done_ = 0;
  storages_.assign(program_.storage_bytes.size(), nullptr);
  for (const auto& [spec, value] : program_.inputs) {
    if (!spec.base) storages_[program_[value].storage] = spec.contents;
  }
}

// Interprets the nodes on the way as a program whose inputs are the storages that they find.
bool Replay::AdvanceTo(size_t nodes) {
  Program part{program_.storage_bytes, program_.values};
  part.nodes.assign(program_.nodes.begin() + done_, program_.nodes.begin() + nodes);
  std::map<int, ValueId> touched;
  std::set<int> written;
  for (const Node& node : part.nodes) {
    for (const ValueId id : UsesOf(node)) touched.emplace(program_[id].storage, id);
    for (const ValueId id : node.results) {
      touched.emplace(program_[id].storage, id);
      if (!node.aliases) written.insert(program_[id].storage);
    }
  }
  std::vector<BufferPtr> inputs;
  for (const auto& [storage, id] : touched) {
    if (needed_until_[storage] >= nodes) part.outputs.push_back(id);
    const BufferPtr& held = storages_[storage];
    if (held == nullptr) continue;
    part.inputs.push_back({{}, id});
    absl::StatusOr<BufferPtr> input = held;
    if (written.contains(storage)) {
      input = allocator_.Allocate(held->size());
      if (!input.ok()) return false;
      std::copy_n(held->data(), held->size(), (*input)->data());
    }
    inputs.push_back(*std::move(input));
  }
  const absl::StatusOr<std::vector<Tensor>> kept = Interpret(part, inputs, allocator_, stop_);
  if (!kept.ok()) return false;
  for (const auto& [storage, id] : touched) storages_[storage] = nullptr;
  for (size_t i = 0; i < kept->size(); ++i) {
    storages_[program_[part.outputs[i]].storage] = (*kept)[i].buffer;
  }
  done_ = nodes;
  return true;
}

}  // namespace stridewise::minimize
