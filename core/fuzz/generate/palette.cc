#include "core/fuzz/generate/palette.h"

#include <algorithm>
#include <array>

namespace stridewise {
namespace {

constexpr int64_t kUsualMaxElements = 1200;
constexpr int kDrawsPerOp = 8;
constexpr int64_t kChunkedRow = 127;

int OpsIn(Hazard hazard) {
  static constexpr std::array<int, 7> kOps = {1, 2, 2, 4, 3, 4, 2};
  return kOps[static_cast<size_t>(hazard)];
}

void DrawDTypes(const Menu& menu, Random& random, Palette& palette) {
  palette.dtypes.Add(menu.DrawDType(menu.dtypes, random));
  const DTypeBits plain = menu.dtypes - kQuantizedDTypes;
  if (palette.dtypes.Meets(kQuantizedDTypes)) {
    const bool converts = menu.Allows(QuantizedOp::kQuantize) && plain.Has(DType::kF32);
    if (converts && random.Percent(30)) palette.dtypes.Add(DType::kF32);
    return;
  }
  for (int more = random.OneOf({0, 0, 1, 1, 2}); more > 0; --more) {
    palette.dtypes.Add(menu.DrawDType(plain, random));
  }
}

void DrawOps(const Menu& menu, bool huge, Random& random, Palette& palette) {
  const bool quantized = palette.dtypes.Meets(kQuantizedDTypes);
  const int top = palette.ranks.Last();
  const auto suits = [&](const Offer& offer) {
    if (std::holds_alternative<QuantizedOp>(offer.op->code)) return quantized;
    return offer.takes.Meets(palette.dtypes) && offer.least_top <= top;
  };
  // Long rows are where reductions and scans change their method.
  const bool long_rows = !palette.long_sizes.empty() && palette.long_sizes[0] >= kChunkedRow;
  for (int draw = 0; long_rows && draw < kDrawsPerOp; ++draw) {
    const Offer* offer = menu.ops.Draw(random);
    if (std::holds_alternative<ReductionOp>(offer->op->code) && suits(*offer)) {
      palette.ops.push_back(offer);
    }
  }
  // A few of the ops that most programs have make the chains that compilers know best.
  const bool staples = !menu.staples.empty() && random.Percent(huge ? 55 : 22);
  for (int64_t i = staples ? random.Between(2, 4) : random.Between(3, 12); i > 0; --i) {
    const bool computes = quantized && !menu.quantizing.empty() && random.Percent(40);
    const Lottery<const Offer*>& from =
        computes ? menu.quantizing : (staples ? menu.staples : menu.ops);
    const Offer* offer = from.Draw(random);
    for (int draw = 1; draw < kDrawsPerOp && !suits(*offer); ++draw) offer = from.Draw(random);
    palette.ops.push_back(offer);
  }
}

// How far a program's long dimensions and its tensors go.
struct SizeTier {
  int long_sizes;
  int64_t width;
  int64_t max_elements;
};

SizeTier DrawSizeTier(const Menu& menu, int rank, Random& random) {
  constexpr int64_t kLargePerMille = 14;
  const int more = menu.options.large_percent;
  const bool is_large = more > 0 && random.Percent(more);
  const int64_t per_mille =
      is_large ? random.Between(3, kLargePerMille - 1) : random.Between(0, 999);
  if (per_mille < 5) {
    int64_t width = 32'768;
    while (width * 8 <= menu.max_elements && random.Percent(60)) width *= 2;
    return {1, width, menu.max_elements};
  }
  if (per_mille < kLargePerMille) return {1, 4096, 17'000};
  if (per_mille < 50) return {1, random.OneOf({128, 128, 256, 256, 512, 1024, 2048}), 6200};
  if (rank > 4) return per_mille < 200 ? SizeTier{3, 4, 6200} : SizeTier{1, 4, 2000};
  if (per_mille < 104) return {3, random.OneOf({8, 16, 16, 16, 32}), 6200};
  const int long_sizes = random.OneOf({0, 1, 1, 1, 2});
  return {long_sizes, random.OneOf({4, 8, 8, 8, 16, 16, 32, 64}), kUsualMaxElements};
}

// Returns whether tensors may be so large that the program should be short.
bool DrawSizes(const Menu& menu, Random& random, Palette& palette) {
  const auto [least, most] = menu.sizes;
  palette.size_range = menu.sizes;
  palette.max_elements = menu.max_elements;
  const int64_t count = random.Between(1, 4);
  if (!menu.listed_sizes.empty()) {
    for (int64_t i = 0; i < count; ++i) palette.sizes.push_back(menu.listed_sizes.Draw(random));
    const int64_t smallest = *std::min_element(palette.sizes.begin(), palette.sizes.end());
    if (smallest > 0) palette.size_range.low = std::max<int64_t>(least, 1);
    return false;
  }
  if (least == 0 && most > 0 && !random.Percent(5)) palette.size_range.low = 1;

  const SizeTier tier = DrawSizeTier(menu, palette.rank, random);
  const bool huge = tier.width >= 4096;
  const int64_t first = std::max<int64_t>(least, 2);
  int64_t last = first + (palette.rank > 4 || tier.width >= 128 ? 1 : 6 - palette.rank);
  if (least > 1 && random.Percent(50)) last = 4 * least;
  for (int64_t i = 0; i < count; ++i) {
    palette.sizes.push_back(std::min(random.Between(first, last), most));
  }
  if (palette.rank > 5) palette.sizes.insert(palette.sizes.end(), 2, std::min(first, most));
  const bool crowded = palette.rank > (huge ? 2 : 5);
  if (least <= 1 && most >= 1 && random.Percent(crowded ? 70 : 10)) palette.sizes.push_back(1);
  for (int i = 0; i < tier.long_sizes; ++i) {
    int64_t width = tier.width < 128 && random.Percent(30) ? 2 * tier.width : tier.width;
    width *= std::max<int64_t>((least + width) / width, 1);
    int64_t size = width + random.OneOf({-1, 0, 0, 1, 1, 2, 3});
    if (random.Percent(15)) size += random.Between(0, std::min<int64_t>(width, 500) - 1);
    // Long dimensions that are equal make squares.
    if (i > 0 && random.Percent(40)) size = palette.long_sizes[0];
    palette.long_sizes.push_back(std::clamp(size, least, most));
  }
  if (least <= 1) {
    palette.max_elements = std::min(menu.max_elements, tier.max_elements);
    palette.max_total_elements = tier.max_elements * (4 + (menu.lengths.items().back() / 12));
  }
  palette.size_range.high = std::min(most, palette.max_elements);
  return huge;
}

void DrawExtras(const Menu& menu, Random& random, Palette& palette) {
  using enum Hazard;
  if (menu.options.support.writes && menu.Allows(WriteOp::kCopy) && random.Percent(26)) {
    const Hazard hazard =
        random.OneOf({kLateWrite, kLateWrite, kPartialWrite, kPartialWrite, kRetypedWrite,
                      kReadThenWrite, kDisjointShift, kShift, kSelfCopy});
    const bool has_views = menu.Allows(ViewOp::kSlice) || hazard == kLateWrite;
    if (has_views && OpsIn(hazard) <= palette.grown_ops) {
      palette.hazard = hazard;
      palette.grown_ops -= OpsIn(hazard);
    }
  }
  if (random.Percent(22)) {
    palette.no_ops = std::min(random.OneOf({1, 1, 1, 2}), palette.grown_ops);
    palette.grown_ops -= palette.no_ops;
  }
}

}  // namespace

Palette DrawPalette(const Menu& menu, bool extras, Random& random) {
  Palette palette;
  palette.rank = menu.usual_ranks.Draw(random);
  const int top = palette.rank + (random.Percent(palette.rank < 4 ? 75 : 30) ? 1 : 0);
  palette.ranks = menu.ranks & RanksIn({0, top});
  DrawDTypes(menu, random, palette);
  const bool huge = DrawSizes(menu, random, palette);
  DrawOps(menu, huge, random, palette);

  palette.op_count = menu.lengths.Draw(random);
  if (huge && menu.options.length_weights.empty()) {
    palette.op_count = std::min(palette.op_count, std::max(menu.lengths.Draw(random), 4));
  }
  palette.grown_ops = palette.op_count;
  if (extras && !huge) DrawExtras(menu, random, palette);
  palette.idioms = random.Percent(huge ? 65 : 40) ? 1 + (palette.op_count / 12) : 0;

  const Support& support = menu.options.support;
  // The algebra that a compiler applies to an idiom is apt to fail on NaN and infinities.
  palette.values =
      palette.idioms > 0 && random.Percent(10) ? ValueClass::kSpecial : DrawValueClass(random);
  palette.reuse = random.OneOf({15, 40, 70});
  palette.mixing = random.OneOf({0, 10, 20, 50});
  palette.constants = menu.constants.empty() ? 0 : random.OneOf({0, 0, 0, 0, 0, 0, 25});
  palette.strided = random.OneOf({0, 40, 70, 100});
  palette.writes = support.writes ? random.OneOf({0, 0, 0, 25, 60}) : 0;
  palette.like_layouts = random.Percent(20);
  palette.shares_inputs = support.shared_inputs && random.Percent(10);
  return palette;
}

}  // namespace stridewise
