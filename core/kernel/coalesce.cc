#include "core/kernel/coalesce.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/tensor/iteration.h"

namespace stridewise {
namespace {

// Whether each loop nest has neither axis, or has `inner` directly inside `outer`.
bool AlwaysAdjacent(const Kernel& kernel, int outer, int inner) {
  return std::all_of(kernel.body.begin(), kernel.body.end(), [&](const Instruction& instruction) {
    const AxisList& axes = instruction.axes;
    const auto* at_outer = std::find(axes.begin(), axes.end(), outer);
    const auto* at_inner = std::find(axes.begin(), axes.end(), inner);
    if (at_outer == axes.end() || at_inner == axes.end()) return at_outer == at_inner;
    return at_outer + 1 == at_inner;
  });
}

bool CanMergeAxes(const Kernel& kernel, int outer, int inner) {
  if (kernel.axes[outer].ordered || kernel.axes[inner].ordered) return false;
  Iteration pair{{kernel.axes[outer].size, kernel.axes[inner].size}};
  for (const Instruction& instruction : kernel.body) {
    const Affine& index = instruction.index;
    if (index.steps.empty()) continue;
    pair.operands.push_back({{index.StrideAlong(outer), index.StrideAlong(inner)}});
  }
  return CanCoalesce(pair, 0, 1) && AlwaysAdjacent(kernel, outer, inner);
}

std::optional<std::pair<int, int>> FindMergeableAxes(const Kernel& kernel) {
  for (const Instruction& instruction : kernel.body) {
    const AxisList& axes = instruction.axes;
    for (size_t k = 1; k < axes.size(); ++k) {
      if (CanMergeAxes(kernel, axes[k - 1], axes[k])) return std::pair(axes[k - 1], axes[k]);
    }
  }
  return std::nullopt;
}

}  // namespace

Kernel CoalesceAxes(Kernel kernel) {
  while (const auto pair = FindMergeableAxes(kernel)) {
    const auto [outer, inner] = *pair;
    kernel.axes[inner].size *= kernel.axes[outer].size;
    for (Instruction& instruction : kernel.body) {
      AxisList& axes = instruction.axes;
      axes.erase(std::remove(axes.begin(), axes.end(), outer), axes.end());
      instruction.index.Substitute(outer, {});
    }
  }
  return Extract(kernel, FindAll(kernel, Opcode::kStore));
}

}  // namespace stridewise
