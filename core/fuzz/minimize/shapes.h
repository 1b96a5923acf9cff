// The ops' shape rules, applied to a program that is being edited.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/ops/op.h"
#include "core/ops/rules.h"
#include "core/program/program.h"

namespace stridewise::minimize {

inline Shape ToShape(const Dims& sizes) { return {sizes.begin(), sizes.end()}; }

// By value.
inline std::vector<TensorType> TypesOf(const Program& program) {
  std::vector<TensorType> types;
  types.reserve(program.values.size());
  for (const Value& value : program.values) {
    types.push_back({value.dtype, ToShape(value.layout.shape), value.quantization});
  }
  return types;
}

// Nullopt if the rule refuses the call. Where the number of results is open, it is `count`.
inline std::optional<absl::InlinedVector<Shape, 2>> ResultShapes(
    const Call& call, absl::Span<const TensorType> types, size_t count, Solver& solver,
    absl::Span<const OpenSizes> open = {}) {
  Relation relation(call, types, solver, open);
  relation.preferred_count = static_cast<int64_t>(count);
  if (!call.op->shape_rule(relation).ok() || !solver.consistent()) return std::nullopt;
  return std::move(relation.results);
}

}  // namespace stridewise::minimize
