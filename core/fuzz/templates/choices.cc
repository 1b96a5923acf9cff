#include "core/fuzz/templates/choices.h"

#include <algorithm>
#include <bit>

namespace stridewise::templates {
namespace {

constexpr int64_t kFewSizes = 8;

// For a positive `value`.
int FloorLog2(int64_t value) { return std::bit_width(static_cast<uint64_t>(value)) - 1; }

int64_t DrawPowerOfTwo(int least, int most, Random& random) {
  int64_t exponent = random.Between(least, most);
  if (random.Percent(60)) exponent = std::min(exponent, random.Between(least, most));
  return int64_t{1} << static_cast<unsigned>(exponent);
}

int64_t DrawNearWidth(Range range, Random& random) {
  const int least = FloorLog2(std::max<int64_t>(range.low - 2, 2)) + 1;
  const int most = FloorLog2(std::max<int64_t>(range.high + 1, 1));
  if (least > most) return random.Between(range.low, range.high);
  const int64_t width = DrawPowerOfTwo(least, most, random);
  const int64_t tiles = width * 3 <= range.high && random.Percent(20) ? 3 : 1;
  return std::clamp((width * tiles) + random.Between(-1, 1), range.low, range.high);
}

}  // namespace

Choices ToChoices(const std::vector<Decision>& decisions) {
  Choices choices;
  for (const Decision& decision : decisions) choices[decision.site] = decision.value;
  return choices;
}

int64_t Chooser::Decide(const Site& site, Range range) const {
  if (const auto wish = wishes.find(site); wish != wishes.end()) {
    return std::clamp(wish->second, range.low, range.high);
  }
  if (random == nullptr) return range.low;
  if (site.kind == Site::Kind::kPin) return DrawSize(range, *random);
  if (site.kind == Site::Kind::kSpecialCase && !doubted.contains(site)) {
    return random->Percent(special_percent) ? 1 : 0;
  }
  return random->Between(range.low, range.high);
}

int64_t DrawSize(Range range, Random& random) {
  const int64_t width = range.high - range.low;
  if (width <= kFewSizes) return random.Between(range.low, range.high);
  // A range around zero holds offsets or shifts, for which neither end is the small one.
  if (range.low < 0 && range.high >= 0) {
    if (random.Percent(50)) return DrawSize({0, range.high}, random);
    return -DrawSize({1, -range.low}, random);
  }
  const int64_t lot = random.Between(0, 99);
  if (lot < 8) return range.low;
  if (lot < 14) return range.low + 1;
  if (lot < 22) return range.high;
  if (lot < 24) return range.high - 1;
  if (lot < 44) return range.low + random.Between(2, kFewSizes);
  if (lot < 74) return DrawNearWidth(range, random);
  if (lot < 80) return random.Between(range.low, range.high);
  const int64_t reach = 2 * DrawPowerOfTwo(2, FloorLog2(width), random);
  return range.low + random.Between(1, std::min(reach, width));
}

}  // namespace stridewise::templates
