// Ops that make a tensor from numbers alone.
#include <cmath>

#include "core/ops/families/table.h"

namespace stridewise {
namespace {

absl::Status ConstantTypes(Typing& typing) {
  return typing.Give(DTypeOr(typing.call(), DType::kF32));
}

absl::Status FullTypes(Typing& typing) {
  const Call& call = typing.call();
  const DType dtype = DTypeOr(call, DefaultDType(call.Number("fill_value")));
  const Dims size = call.Ints("size");
  RETURN_IF_ERROR(CheckFillFits(call, "fill_value", dtype, Shape(size.begin(), size.end())));
  return typing.Give(dtype);
}

absl::Status LikeTypes(Typing& typing) {
  const TensorType& input = typing["input"];
  const DType dtype = DTypeOr(typing.call(), input.dtype);
  RETURN_IF_ERROR(CheckFillFits(typing.call(), "fill_value", dtype, input.shape));
  return typing.Give(dtype);
}

absl::Status GivenShape(Relation& relation) {
  RETURN_IF_ERROR(RequireNotNegative(relation, "size"));
  return relation.Give(relation.Sizes("size"));
}

absl::Status ArangeTypes(Typing& typing) {
  const DType bounds = Promote(ResultType(typing, {"start", "end", "step"}), DType::kI64);
  const DType dtype = DTypeOr(typing.call(), bounds);
  // PyTorch's versions disagree on how fractional bounds become integers.
  typing.in_torch = CanCast(bounds, dtype);
  return typing.Give(dtype);
}

absl::Status WrongDirection() { return Invalid("'step' must be nonzero and lead towards 'end'"); }

absl::Status IntegerArangeShape(Relation& relation) {
  Solver& solver = relation.solver();
  const auto [start, step] = ArangeProgression(relation.call(), DType::kI64);
  const Dim end = relation.Size("end");
  const Dim from = step.ToInt() > 0 ? start.ToInt() : end;
  const Dim to = step.ToInt() > 0 ? end : start.ToInt();
  if (step.ToInt() == 0 || !solver.AtMost(from, to)) return WrongDirection();
  if (!end.is_constant()) {
    return relation.Give(
        {solver.CeilQuotient(solver.Difference(to, from), std::abs(step.ToInt()))});
  }
  // The bounds are values, not sizes, so they may lie past the solver's limit.
  const uint64_t distance =
      static_cast<uint64_t>(to.constant()) - static_cast<uint64_t>(from.constant());
  const auto stride = static_cast<uint64_t>(step.ToInt());
  const uint64_t count = distance == 0 ? 0 : ((distance - 1) / std::min(stride, -stride)) + 1;
  return relation.Give({static_cast<int64_t>(std::min<uint64_t>(count, Solver::kLimit))});
}

absl::Status RealArangeShape(Relation& relation) {
  const auto [start, step] = ArangeProgression(relation.call(), DType::kF64);
  const double distance = relation.call().Number("end").ToDouble() - start.ToDouble();
  if (!std::isfinite(distance)) return Invalid("the bounds must be finite");
  const double stride = step.ToDouble();
  const bool arrives = (stride > 0 && distance >= 0) || (stride < 0 && distance <= 0);
  if (!arrives) return WrongDirection();
  return relation.Give({Scalar::Float(std::ceil(distance / stride)).ToInt()});
}

constexpr Param kFillValue = NumberParam("fill_value");

}  // namespace

absl::Span<const Op> CreationOps() {
  using enum CreationOp;
  static constexpr Op kOps[] = {
      Entry("full", kFull, {SizesParam("size"), kFillValue, kDTypeKeyword}, FullTypes, GivenShape),
      Entry("zeros", kZeros, {SizesParam("size"), kDTypeKeyword}, ConstantTypes, GivenShape),
      Entry("ones", kOnes, {SizesParam("size"), kDTypeKeyword}, ConstantTypes, GivenShape),
      Entry("arange", kArange, {SizeParam("end"), kDTypeKeyword}, ArangeTypes, IntegerArangeShape),
      Entry("arange", kArange,
            {IntParam("start"), SizeParam("end"), IntParam("step").Default(1), kDTypeKeyword},
            ArangeTypes, IntegerArangeShape),
      Entry("arange", kArange, {NumberParam("end").Drawn(0, 9), kDTypeKeyword}, ArangeTypes,
            RealArangeShape),
      Entry("arange", kArange,
            {NumberParam("start"), NumberParam("end").Drawn(0, 9), NumberParam("step").Default(1),
             kDTypeKeyword},
            ArangeTypes, RealArangeShape),
      Entry("zeros_like", kZerosLike, {kInputParam, kDTypeKeyword}, LikeTypes, KeepShape,
            PreserveLayout),
      Entry("ones_like", kOnesLike, {kInputParam, kDTypeKeyword}, LikeTypes, KeepShape,
            PreserveLayout),
      Entry("full_like", kFullLike, {kInputParam, kFillValue, kDTypeKeyword}, LikeTypes, KeepShape,
            PreserveLayout),
  };
  return kOps;
}

}  // namespace stridewise
