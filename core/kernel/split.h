// Splits a kernel into passes, so that each has axes for threads to share.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/kernel/kernel.h"

namespace stridewise {

// The outer axes that all of `stores` have in common.
AxisList SharedAxes(const Kernel& kernel, const std::vector<int>& stores);

// `stores` by the axis that they have at `depth`; those that have none are under -1.
std::map<int, std::vector<int>> GroupByAxis(const Kernel& kernel, const std::vector<int>& stores,
                                            size_t depth);

// Gives stores kernels of their own where they share too few axes to divide the work by.
std::vector<Kernel> SeparateStores(const Kernel& kernel);

// The reductions over `axes`, taken in two passes.
struct SplitReduction {
  // Reduces any part of `axes` into the scratch buffers. Where kContinuing is true it combines with
  // what they hold. Each of its stores fills one scratch buffer's slot; the caller moves the
  // buffers' addresses from slot to slot.
  Kernel partial;
  // The rest of the original kernel, which combines the slots.
  Kernel final;
  // For each scratch buffer, the bytes of one slot.
  std::vector<int64_t> slot_bytes;
};

// `kept` orders the axes that those reductions vary along. The scratch buffers are numbered from
// `first_buffer`, and have `slots` slots.
SplitReduction SplitReductions(const Kernel& kernel, const AxisList& axes, const AxisList& kept,
                               int64_t slots, int first_buffer);

}  // namespace stridewise
