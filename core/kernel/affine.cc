#include "core/kernel/affine.h"

namespace stridewise {

int64_t Affine::StrideAlong(int axis) const {
  for (const Step& step : steps) {
    if (step.axis == axis) return step.stride;
  }
  return 0;
}

void Affine::AddStep(int axis, int64_t stride) {
  auto* place = steps.begin();
  while (place != steps.end() && place->axis < axis) ++place;
  if (place == steps.end() || place->axis != axis) place = steps.insert(place, {axis, 0});
  place->stride += stride;
  if (place->stride == 0) steps.erase(place);
}

void Affine::Add(const Affine& other, int64_t factor) {
  constant += other.constant * factor;
  for (const Step& step : other.steps) AddStep(step.axis, step.stride * factor);
}

void Affine::Substitute(int axis, const Affine& replacement) {
  const int64_t stride = StrideAlong(axis);
  AddStep(axis, -stride);
  Add(replacement, stride);
}

}  // namespace stridewise
