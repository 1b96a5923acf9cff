#include "core/program/overlap.h"

#include <algorithm>
#include <vector>

#include "core/status/macros.h"
#include "core/tensor/iteration.h"

namespace stridewise {
namespace {

constexpr int64_t kMaxEnumerated = int64_t{1} << 16U;

int64_t FirstByte(const Value& value) { return value.layout.offset * SizeOf(value.dtype); }
int64_t EndByte(const Value& value) { return Span(value.layout) * SizeOf(value.dtype); }

// Whether both visit the same bytes in the same order.
bool SameWalk(const Value& a, const Value& b) {
  const Iteration walk_a = Coalesce(Iterate(a.layout.shape, {a.layout}));
  const Iteration walk_b = Coalesce(Iterate(b.layout.shape, {b.layout}));
  return FirstByte(a) == FirstByte(b) && EndByte(a) == EndByte(b) && walk_a.shape == walk_b.shape &&
         walk_a.operands[0].strides == walk_b.operands[0].strides;
}

}  // namespace

bool OverlapsItself(const Layout& layout) {
  if (!MayOverlapItself(layout)) return false;
  if (ElementCount(layout.shape) > kMaxEnumerated) return true;
  std::vector<int64_t> places;
  const Iteration walk = Iterate(layout.shape, {layout});
  ForEachRow(walk, WholeOf(walk), [&](const Row& row) {
    for (int64_t i = 0; i < row.count; ++i) places.push_back(row.starts[0] + (i * row.steps[0]));
  });
  std::sort(places.begin(), places.end());
  return std::adjacent_find(places.begin(), places.end()) != places.end();
}

bool SpansMeet(const Value& a, const Value& b) {
  return a.storage == b.storage && FirstByte(a) < EndByte(b) && FirstByte(b) < EndByte(a);
}

absl::Status CheckNoPartialOverlap(const Value& target, const Value& source) {
  if (!SpansMeet(target, source) || !IsDense(target.layout) || !IsDense(source.layout) ||
      SameWalk(target, source)) {
    return absl::OkStatus();
  }
  return Invalid("the tensor that is written partly overlaps an operand; clone the operand first");
}

}  // namespace stridewise
