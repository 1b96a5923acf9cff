#include "core/plan/coordinates.h"

#include <algorithm>
#include <cstdlib>

namespace stridewise {
namespace {

// The digit of `number` in the place of dimension d.
int64_t Digit(const Layout& dense, int d, int64_t number) {
  return number / dense.strides[d] % dense.shape[d];
}

// A factoring of an axis that runs through a coordinate of `size` a whole number of times.
std::optional<Refinement> FindFactor(const Affine& coordinate, int64_t size,
                                     const std::vector<Axis>& axes) {
  for (const auto& [axis, stride] : coordinate.steps) {
    const int64_t period = size / std::abs(stride);
    if (size % stride == 0 && period < axes[axis].size && axes[axis].size % period == 0) {
      return Refinement{Refinement::Kind::kFactor, axis, period};
    }
  }
  return std::nullopt;
}

}  // namespace

Affine Flatten(const Layout& layout, const Coordinates& coordinates) {
  Affine index{layout.offset};
  for (int d = 0; d < layout.rank(); ++d) index.Add(coordinates[d], layout.strides[d]);
  return index;
}

// Writes the least index and each stride in the mixed radix of the layout. Those digits are the
// coordinates, provided that no sum of them carries.
OrRefinement<Coordinates> Unflatten(const Layout& dense, const Affine& index,
                                    const std::vector<Axis>& axes) {
  const int64_t least = RangeOf(axes, index).first;
  Coordinates coordinates(dense.rank());
  bool carries = false;
  for (int d = 0; d < dense.rank(); ++d) {
    if (dense.shape[d] == 1) continue;
    Affine& coordinate = coordinates[d];
    coordinate.constant = Digit(dense, d, least);
    for (const auto& [axis, stride] : index.steps) {
      const int64_t digit = Digit(dense, d, std::abs(stride));
      coordinate.AddStep(axis, stride < 0 ? -digit : digit);
      if (stride < 0) coordinate.constant += digit * (axes[axis].size - 1);
    }
    if (RangeOf(axes, coordinate).last < dense.shape[d]) continue;
    if (const auto factor = FindFactor(coordinate, dense.shape[d], axes)) return *factor;
    carries = true;
  }
  if (carries) return {};
  return coordinates;
}

OrRefinement<size_t> FindSegment(const Dims& ends, const Affine& index,
                                 const std::vector<Axis>& axes) {
  const auto [first, last] = RangeOf(axes, index);
  const size_t segment = std::upper_bound(ends.begin(), ends.end(), first) - ends.begin();
  if (last < ends[segment]) return segment;
  const auto [axis, stride] = *std::max_element(
      index.steps.begin(), index.steps.end(),
      [](const auto& a, const auto& b) { return std::abs(a.stride) < std::abs(b.stride); });
  // Cut off the steps along that axis that stay in the first segment, or else just one.
  const int64_t size = axes[axis].size;
  const int64_t room = ends[segment] - (last - (std::abs(stride) * (size - 1)));
  const int64_t inside = std::max<int64_t>((room + std::abs(stride) - 1) / std::abs(stride), 1);
  return Refinement{Refinement::Kind::kCut, axis, stride > 0 ? inside : size - inside};
}

}  // namespace stridewise
