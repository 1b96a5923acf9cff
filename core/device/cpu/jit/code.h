// What the code generator takes, and what it gives.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/kernel/kernel.h"
#include "core/kernel/loops.h"

namespace stridewise {

struct Host {
  std::string processor;
  int vector_bytes = 16;
  bool has_fma = false;
};

// A kernel with every choice made. Equal ones share their machine code.
struct KernelCode {
  Kernel kernel;  // Its buffers are numbered from 0.
  LoopNest nest;
  // The axis that each of the caller's ranges narrows, or -1 if that range is ignored. A range
  // starts at a multiple of the axis's lanes, and ends at one or at the axis's end; so of such an
  // axis's size, only the remainder by its lanes matters.
  AxisList ranged;
  // Stores whose whole vectors are aligned to kStreamAlignment, and bypass the cache.
  std::vector<int> streamed;
};

inline constexpr int64_t kStreamAlignment = 32;
// Up to this stride, a load takes a whole span and shuffles it; beyond, it goes lane by lane.
inline constexpr int64_t kLongestShuffledStride = 4;

// `buffers` holds addresses, and `ranges` pairs of begin and end.
using KernelFunction = void (*)(const uintptr_t* buffers, const int64_t* ranges,
                                int64_t continuing);

}  // namespace stridewise
