// How sharp the oracle's checks were. An oracle that accepts everything raises no false alarm
// either, so every verdict comes with this.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/types/span.h"
#include "core/program/program.h"

namespace stridewise {

namespace reference {
class Array;
class Effort;
}  // namespace reference

// The share of output elements that were pinned exactly, or to 64 ulp at their tensor's scale (4
// for f16 and bf16), averaged by program.
struct TightShare {
  double total = 0;  // The sum of the programs' shares.
  int64_t programs = 0;

  // 1 if there were no programs.
  double value() const { return programs == 0 ? 1 : total / static_cast<double>(programs); }
};

struct Tightness {
  TightShare overall;
  // By the name of an output's dtype, and of the family of the op that computed it.
  std::map<std::string, TightShare> by_dtype;
  std::map<std::string, TightShare> by_family;

  void Add(const Tightness& other);
};

// Of one program, given the bounds of its outputs.
Tightness MeasureTightness(const Program& program, absl::Span<const reference::Array> outputs,
                           reference::Effort& effort);

}  // namespace stridewise
