// Which ops a campaign ran on which dtypes and layouts.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/fuzz/generate/generator.h"
#include "core/fuzz/profile/layout_kind.h"
#include "core/program/program.h"

namespace stridewise {

// The dtype and layout are those of an operand that carries data, or else of the result.
struct CoverageCell {
  std::string op;
  DType dtype = DType::kF32;
  LayoutKind layout = LayoutKind::kContiguous;

  friend auto operator<=>(const CoverageCell&, const CoverageCell&) = default;
};

class Coverage {
 public:
  void Add(const Program& program);

  // How many calls fell in each cell. A call counts once in each cell that its operands touch.
  std::map<CoverageCell, int64_t> Counts() const;

 private:
  absl::flat_hash_map<std::tuple<const Op*, DType, LayoutKind>, int64_t> counts_;
};

// The pairs of op and dtype that `options` admit and PyTorch runs, in the order of the op table. A
// report needs them to tell a hole from a cell that cannot be.
std::vector<std::pair<std::string, DType>> ReachableCells(const GeneratorOptions& options);

// Whether the op has an operand whose layout can vary. If not, it is only ever contiguous.
bool HasLayouts(absl::string_view op);

}  // namespace stridewise
