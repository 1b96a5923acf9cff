#include "core/fuzz/tightness.h"

#include <algorithm>
#include <vector>

#include "core/ops/op.h"
#include "core/reference/array.h"
#include "core/reference/effort.h"
#include "core/reference/rounding.h"

namespace stridewise {
namespace {

using reference::Array;
using reference::Bound;
using reference::Effort;
using reference::Interval;
using reference::Ulp;

constexpr double kTightUlps = 64;
constexpr double kTightNarrowUlps = 4;

struct Count {
  int64_t tight = 0;
  int64_t elements = 0;

  Count& operator+=(const Count& other) {
    tight += other.tight;
    elements += other.elements;
    return *this;
  }
  TightShare Share() const {
    return {static_cast<double>(tight) / static_cast<double>(elements), 1};
  }
};

// An output is stored, so of an interval that need not be rounded, only its dtype's values count.
Interval Stored(const Bound& bound, DType dtype) {
  const Interval x = bound.interval();
  return {RoundTo(dtype, x.lo), RoundTo(dtype, x.hi), x.nan};
}

// The scale is the largest magnitude that some element certainly has, so that a loose bound cannot
// raise it.
double WidestTightInterval(const Array& bounds, Effort& effort) {
  const DType dtype = bounds.dtype();
  double scale = 0;
  for (const int64_t i : effort.UpTo(bounds.size())) {
    const Interval x = Stored(bounds[i], dtype);
    if (x.is_bounded()) scale = std::max(scale, x.smallest_magnitude());
  }
  return Ulp(scale, dtype) * (ArithmeticDType(dtype) == dtype ? kTightUlps : kTightNarrowUlps);
}

bool IsTight(const Interval& x, double widest) {
  if (!x.has_numbers()) return true;
  return !x.nan && (x.lo == x.hi || x.hi - x.lo <= widest);
}

Count CountTight(const Array& bounds, Effort& effort) {
  const DType dtype = bounds.dtype();
  const double widest = IsFloat(dtype) ? WidestTightInterval(bounds, effort) : 0;
  Count count{.elements = bounds.size()};
  for (const int64_t i : effort.UpTo(bounds.size())) {
    const Bound bound = bounds[i];
    if (IsFloat(dtype) ? IsTight(Stored(bound, dtype), widest) : bound.is_point()) ++count.tight;
  }
  return count;
}

// For each storage, the family of the last op that writes it. Any other is a view of an input.
std::vector<const char*> FamiliesByStorage(const Program& program) {
  std::vector<const char*> families(program.storage_bytes.size(), "views");
  for (const Node& node : program.nodes) {
    if (node.aliases) continue;
    for (const ValueId id : node.results) families[program[id].storage] = FamilyName(*node.op);
  }
  return families;
}

void AddShare(const TightShare& share, TightShare& to) {
  to.total += share.total;
  to.programs += share.programs;
}

}  // namespace

void Tightness::Add(const Tightness& other) {
  AddShare(other.overall, overall);
  for (const auto& [dtype, share] : other.by_dtype) AddShare(share, by_dtype[dtype]);
  for (const auto& [family, share] : other.by_family) AddShare(share, by_family[family]);
}

Tightness MeasureTightness(const Program& program, absl::Span<const Array> outputs,
                           Effort& effort) {
  const std::vector<const char*> families = FamiliesByStorage(program);
  Count overall;
  std::map<std::string, Count> by_dtype;
  std::map<std::string, Count> by_family;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].size() == 0) continue;
    const Count count = CountTight(outputs[i], effort);
    overall += count;
    by_dtype[Name(outputs[i].dtype())] += count;
    by_family[families[program[program.outputs[i]].storage]] += count;
  }
  Tightness tightness;
  if (overall.elements > 0) tightness.overall = overall.Share();
  for (const auto& [dtype, count] : by_dtype) tightness.by_dtype[dtype] = count.Share();
  for (const auto& [family, count] : by_family) tightness.by_family[family] = count.Share();
  return tightness;
}

}  // namespace stridewise
