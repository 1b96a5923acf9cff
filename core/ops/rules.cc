#include "core/ops/rules.h"

#include "core/ops/op.h"
#include "core/status/macros.h"

namespace stridewise {

absl::Status Typing::Give(DType operand_dtype, DType result) {
  operand = operand_dtype;
  results.clear();
  results.push_back(result);
  return absl::OkStatus();
}

Shape Relation::Sizes(absl::string_view name) const {
  for (const OpenSizes& open : open_) {
    if (call().op->params[open.param].name == name) return open.sizes;
  }
  const Dims sizes = call().Ints(name);
  return {sizes.begin(), sizes.end()};
}

absl::StatusOr<int> CheckDim(int64_t dim, int rank) {
  const int limit = std::max(rank, 1);
  if (dim >= -limit && dim < limit) return WrapDim(dim, rank);
  return Invalid("dim ", dim, " is out of range: expected ", -limit, " to ", limit - 1);
}

absl::StatusOr<int> Relation::Axis(absl::string_view name, int rank) const {
  return CheckDim(call().Int(name), rank);
}

absl::StatusOr<DimSet> Relation::Axes(absl::string_view name, int rank) const {
  DimSet set = 0;
  for (const int64_t dim : call().Ints(name)) {
    ASSIGN_OR_RETURN(const int axis, CheckDim(dim, rank));
    if (Contains(set, axis))
      return Invalid("dim ", axis, " appears more than once in '", name, "'");
    set |= OnlyDim(axis);
  }
  return set & AllDims(rank);
}

absl::StatusOr<Shape> Relation::Broadcast(const Shape& a, const Shape& b) const {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape shape = a.size() < b.size() ? b : a;
  const size_t lead = shape.size() - shorter.size();
  for (size_t d = 0; d < shorter.size(); ++d) {
    Dim& size = shape[lead + d];
    if (solver_.Repeats(size, shorter[d])) {
      size = shorter[d];
    } else if (!solver_.Repeats(shorter[d], size) && !solver_.Equal(size, shorter[d])) {
      return Invalid("sizes ", ToString(size), " and ", ToString(shorter[d]),
                     " do not broadcast, at dimension ", lead + d);
    }
  }
  return shape;
}

absl::Status Relation::ExpandsTo(absl::string_view name, const Shape& shape) const {
  const Shape& own = (*this)[name].shape;
  const auto expands = [&](Dim from, Dim to) {
    return solver_.Repeats(from, to) || solver_.Equal(from, to);
  };
  if (own.size() <= shape.size() && std::equal(own.rbegin(), own.rend(), shape.rbegin(), expands)) {
    return absl::OkStatus();
  }
  return Invalid("'", name, "' does not broadcast to shape ", ToString(shape));
}

absl::StatusOr<int64_t> Relation::ResultCount(Dim count) const {
  const int64_t settled = solver_.Suggest(count, preferred_count);
  if (settled <= kMaxResults && solver_.Equal(count, settled)) return settled;
  return Invalid(settled, " results are more than the limit of ", kMaxResults);
}

absl::Status Relation::Give(Shape shape) {
  if (call().op->results == 2) results.push_back(shape);
  results.push_back(std::move(shape));
  return absl::OkStatus();
}

}  // namespace stridewise
