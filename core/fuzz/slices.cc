#include "core/fuzz/slices.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/program/builder.h"

namespace stridewise {
namespace {

// What the outputs of a slice depend on, gathered from its last node backwards.
class Needs {
 public:
  explicit Needs(const Program& program)
      : program_(program),
        values_(program.values.size()),
        storages_(program.storage_bytes.size()) {}

  void Add(const ValueIds& ids) {
    for (const ValueId id : ids) {
      values_[static_cast<size_t>(id)] = true;
      storages_[program_[id].storage] = true;
    }
  }

  bool HasStorageOf(ValueId id) const { return storages_[program_[id].storage]; }

  bool Has(const Node& node) const {
    return std::any_of(node.results.begin(), node.results.end(), [&](ValueId id) {
      return node.aliases ? values_[static_cast<size_t>(id)] : HasStorageOf(id);
    });
  }

 private:
  const Program& program_;
  std::vector<bool> values_;
  std::vector<bool> storages_;
};

// Returns `outputs` as they are after the first `node_count` nodes.
absl::StatusOr<Program> Slice(const Program& program, size_t node_count, const ValueIds& outputs) {
  Program draft{program.storage_bytes, program.values, {}, {}, outputs};
  Needs needs(program);
  needs.Add(outputs);
  for (size_t i = node_count; i-- > 0;) {
    const Node& node = program.nodes[i];
    if (!needs.Has(node)) continue;
    needs.Add(node.AllOperands());
    needs.Add(node.out);
    draft.nodes.push_back(node);
  }
  std::reverse(draft.nodes.begin(), draft.nodes.end());

  std::vector<InputSpec> specs;
  std::vector<int> new_positions;
  for (const Input& input : program.inputs) {
    new_positions.push_back(static_cast<int>(specs.size()));
    if (!needs.HasStorageOf(input.value)) continue;
    draft.inputs.push_back(input);
    InputSpec& spec = specs.emplace_back(input.spec);
    if (spec.base) spec.base = new_positions[*spec.base];
  }
  return Rebuild(draft, std::move(specs));
}

}  // namespace

std::vector<Program> Slices(const Program& program) {
  std::multimap<size_t, Program> by_length;
  const auto add = [&](size_t node_count, const ValueIds& outputs) {
    absl::StatusOr<Program> slice = Slice(program, node_count, outputs);
    if (!slice.ok()) return;
    const size_t length = slice->nodes.size();
    by_length.emplace(length, *std::move(slice));
  };
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    if (!program.nodes[i].aliases) add(i + 1, program.nodes[i].results);
  }
  for (const ValueId output : program.outputs) add(program.nodes.size(), {output});
  std::vector<Program> slices;
  slices.reserve(by_length.size());
  for (auto& [length, slice] : by_length) slices.push_back(std::move(slice));
  return slices;
}

}  // namespace stridewise
