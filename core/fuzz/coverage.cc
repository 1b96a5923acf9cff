#include "core/fuzz/coverage.h"

#include <memory>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "core/fuzz/generate/menu.h"
#include "core/ops/op.h"

namespace stridewise {

void Coverage::Add(const Program& program) {
  for (const Node& node : program.nodes) {
    ValueIds data = DataOperands(node);
    if (data.empty()) data = node.results;
    absl::InlinedVector<std::tuple<const Op*, DType, LayoutKind>, 4> cells;
    for (const ValueId id : data) {
      const std::tuple cell(node.op, program[id].dtype, KindOf(program[id].layout));
      if (absl::c_linear_search(cells, cell)) continue;
      cells.push_back(cell);
      ++counts_[cell];
    }
  }
}

std::map<CoverageCell, int64_t> Coverage::Counts() const {
  std::map<CoverageCell, int64_t> by_name;
  for (const auto& [cell, count] : counts_) {
    const auto& [op, dtype, layout] = cell;
    by_name[{op->name, dtype, layout}] += count;
  }
  return by_name;
}

std::vector<std::pair<std::string, DType>> ReachableCells(const GeneratorOptions& options) {
  const absl::StatusOr<std::unique_ptr<Menu>> menu = Menu::Of(options);
  if (!menu.ok()) return {};
  std::vector<std::pair<std::string, DType>> cells;
  std::set<std::pair<std::string, DType>> listed;
  for (const Offer& offer : (*menu)->offers) {
    for (const DTypeInfo& info : kDTypes) {
      const bool reachable = offer.factor > 0 && offer.takes.Has(info.dtype);
      if (reachable && listed.emplace(offer.op->name, info.dtype).second) {
        cells.emplace_back(offer.op->name, info.dtype);
      }
    }
  }
  return cells;
}

bool HasLayouts(absl::string_view op) {
  return absl::c_any_of(FindOps(op), [](const Op* overload) {
    const ParamKind first = overload->params[0].kind;
    return first == ParamKind::kTensor || !std::holds_alternative<CreationOp>(overload->code);
  });
}

}  // namespace stridewise
