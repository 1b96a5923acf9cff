#include "core/fuzz/generate/palette.h"

#include <algorithm>
#include <set>

#include "absl/strings/strip.h"
#include "core/ops/spelling.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

// In the order of OpCode: views, movement, creation, elementwise, reductions, matmul, writes.
constexpr std::array<size_t, std::variant_size_v<OpCode>> kFamilyWeights = {8, 7, 1, 14,
                                                                            9, 4, 1, 0};

constexpr int64_t kUsualMaxElements = 768;

void DrawSizes(const GeneratorOptions& options, Random& random, Palette& palette) {
  const int rank = random.Percent(6) ? static_cast<int>(random.Between(5, 8))
                                     : random.OneOf({1, 2, 2, 2, 3, 3, 3, 4, 4});
  palette.max_rank = std::min(rank, options.max_rank);
  const int64_t largest = rank > 4 ? 3 : 8 - rank;
  for (int64_t i = random.Between(1, 4); i > 0; --i) {
    palette.sizes.push_back(random.Between(palette.sizes.empty() ? 2 : 1, largest));
  }
  palette.least_size = random.Percent(4) ? 0 : 1;

  const bool large = random.Percent(3);
  const int64_t width = large ? random.OneOf({128, 256, 1024, 4096, 4096, 32768})
                              : random.OneOf({4, 8, 8, 8, 16, 16, 32, 64});
  palette.long_size = width + random.Between(-1, 2);
  palette.max_elements =
      large ? options.max_elements : std::min(options.max_elements, kUsualMaxElements);
}

DType DrawDType(const GeneratorOptions& options, Random& random) {
  if (!options.dtypes.empty()) return random.Pick(options.dtypes);
  return random.Percent(30) ? DType::kF32
                            : kDTypes[random.Below(static_cast<size_t>(DType::kQU8))].dtype;
}

}  // namespace

absl::StatusOr<OpMenu> OpMenu::Of(const std::vector<std::string>& names) {
  std::set<const Op*> allowed;
  for (const std::string& name : names) {
    const absl::Span<const Op* const> overloads = FindOps(absl::StripSuffix(name, "_"));
    if (overloads.empty()) return Invalid("unknown op '", name, "'", SuggestName(name, OpNames()));
    allowed.insert(overloads.begin(), overloads.end());
  }
  OpMenu menu;
  for (const Op* op : AllOps()) {
    if (std::holds_alternative<QuantizedOp>(op->code)) continue;
    if (!names.empty() && !allowed.contains(op)) continue;
    const size_t index = op->code.index();
    Family& family = menu.families_[index];
    if (family.empty()) menu.lots_.insert(menu.lots_.end(), kFamilyWeights[index], index);
    if (family.empty() || absl::string_view(family.back()[0]->name) != op->name) {
      family.emplace_back();
    }
    family.back().push_back(op);
  }
  return menu;
}

const Op* OpMenu::Draw(Random& random) const {
  const Family& family = families_[random.Pick(lots_)];
  return random.Pick(random.Pick(family));
}

const Op* OpMenu::DrawView(Random& random) const {
  const Family& views = families_[OpCode(ViewOp::kView).index()];
  return views.empty() ? Draw(random) : random.Pick(random.Pick(views));
}

Palette DrawPalette(const GeneratorOptions& options, const OpMenu& menu, Random& random) {
  using enum ValueClass;
  Palette palette;
  palette.op_count = static_cast<int>(random.Between(options.min_ops, options.max_ops));
  for (int64_t i = random.Between(4, 16); i > 0; --i) palette.ops.push_back(menu.Draw(random));
  for (int64_t i = random.Between(1, 3); i > 0; --i) {
    palette.dtypes.push_back(DrawDType(options, random));
  }
  DrawSizes(options, random, palette);
  palette.values = random.OneOf(
      {kWhole, kWhole, kWhole, kWhole, kReal, kReal, kOneSign, kTies, kSpecial, kExtremes});
  palette.reuse = random.OneOf({15, 40, 70});
  palette.mixing = random.OneOf({5, 15, 40});
  palette.strided = random.OneOf({0, 40, 70, 100});
  palette.writes = random.OneOf({0, 0, 25, 60});
  return palette;
}

}  // namespace stridewise
