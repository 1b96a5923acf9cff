#include "core/fuzz/minimize/other_sizes.h"

#include <utility>

#include "core/fuzz/minimize/crop.h"
#include "core/fuzz/minimize/examiner.h"
#include "core/fuzz/minimize/specified.h"
#include "core/fuzz/profile/layout_kind.h"
#include "core/program/inputs.h"

namespace stridewise {
namespace {

// How many sizes of the inputs differ; 0 unless `other` is otherwise like `program`.
int CountOtherSizes(const Program& program, const Program& other) {
  if (other.inputs.size() != program.inputs.size() || other.nodes.size() != program.nodes.size() ||
      other.outputs.size() != program.outputs.size()) {
    return 0;
  }
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    const Node& before = program.nodes[i];
    const Node& after = other.nodes[i];
    if (after.aliases != before.aliases || after.results.size() != before.results.size()) return 0;
  }
  int count = 0;
  for (size_t i = 0; i < program.inputs.size(); ++i) {
    const Layout& before = program.inputs[i].spec.layout;
    const Layout& after = other.inputs[i].spec.layout;
    if (KindOf(after) != KindOf(before)) return 0;
    for (int d = 0; d < before.rank(); ++d) count += after.shape[d] != before.shape[d] ? 1 : 0;
  }
  return count;
}

}  // namespace

std::optional<Program> WithOtherSizes(const Program& program) {
  using minimize::SizeModel;
  const absl::StatusOr<BoundInputs> inputs = BindInputs(program);
  if (!inputs.ok()) return std::nullopt;
  const Program own = minimize::WithContents({&program, inputs->buffers});
  std::optional<SizeModel> model = SizeModel::Of(own, SizeModel::Mode::kVary);
  if (!model) return std::nullopt;
  const auto liberties_of = [](const Program& each) {
    return minimize::LibertiesOf(each, DefaultAllocator(), StopToken::Never());
  };
  const minimize::Liberties liberties = liberties_of(own);

  std::optional<Program> best;
  int most = 0;
  // Sizes that are equal stay so, since a compiler may give them one symbol. Doubling keeps sums
  // and products; inputs that share a storage can only shrink.
  for (const auto& [factor, addend] : {std::pair(1, 1), {1, 2}, {2, 0}, {1, -1}, {1, -2}}) {
    Dims wishes = model->sizes();
    for (int64_t& size : wishes) size = (size * factor) + addend;
    const std::optional<minimize::Sizing> sizing = model->Solve(wishes);
    minimize::Draft draft(own, DefaultAllocator());
    if (!sizing || !minimize::Resize(*sizing, minimize::Crop::kFresh, {}, draft)) continue;
    std::optional<Program> other = draft.Build();
    const int count = other ? CountOtherSizes(own, *other) : 0;
    if (count <= most || (liberties_of(*other) & ~liberties) != 0) continue;
    most = count;
    best = std::move(other);
  }
  for (size_t i = 0; best && i < best->inputs.size(); ++i) {
    best->inputs[i].spec.name = program.inputs[i].spec.name;
  }
  return best;
}

}  // namespace stridewise
