#include "core/fuzz/generate/needs.h"

#include <variant>

#include "core/fuzz/generate/choices.h"

namespace stridewise {
namespace {

bool DividesIntegers(const Typing& typing) {
  return typing.call().op->domain == Domain::kDivisor && !IsFloat(typing.operand);
}

}  // namespace

Need NeedOf(const Typing& typing, const Param& param, const TensorType& operand) {
  const Call& call = typing.call();
  if (param.kind == ParamKind::kIndex) {
    const TensorType& input = typing["input"];
    const int axis = WrapDim(call.Int("dim"), input.rank());
    const bool distinct = call.op->domain == Domain::kDistinct;
    return {distinct ? Need::Kind::kDistinctIndices : Need::Kind::kIndices,
            input.rank() == 0 ? 1 : input.shape[axis], axis};
  }
  if (IsFloat(operand.dtype) && IsInteger(typing.operand) &&
      !std::holds_alternative<CreationOp>(call.op->code)) {
    return {.kind = Need::Kind::kCastable, .target = typing.operand};
  }
  if (DividesIntegers(typing) && param.name == "other") return {Need::Kind::kDivisor};
  return {};
}

Taste TasteOf(const Op& op, size_t param) {
  switch (op.domain) {
    case Domain::kPositive:
      return {.positive = param == 0, .small = param > 0};
    case Domain::kModerate:
      return {.small = true};
    case Domain::kDivisor:
      return {.exact = true, .nonzero = param == 1};
    case Domain::kExact:
      return {.exact = true};
    case Domain::kAny:
    case Domain::kDistinct:
      break;
  }
  return {};
}

bool IsSpecified(const Typing& typing) {
  const Call& call = typing.call();
  // Bytes other than 0 and 1 are not bools.
  if (IsOp(call.op->code, ViewOp::kViewDType)) {
    return typing.operand != DType::kBool && typing.result(0) != DType::kBool;
  }
  if (DividesIntegers(typing) && !call.IsTensor("other")) {
    const int64_t divisor = Cast(call.Number("other"), typing.operand).ToInt();
    return divisor != 0 && divisor != -1;
  }
  return true;
}

bool CanFeedOps(const Op& op, size_t result) {
  return result == 0 || !IsOp(op.code, MovementOp::kTopk);
}

bool WritesThroughInputStrides(const Op& op) {
  return op.Has(kOnlyInPlace) || IsOp(op.code, MovementOp::kSliceScatter) ||
         IsOp(op.code, MovementOp::kSelectScatter);
}

bool Accumulates(const Op& op) {
  if (const auto* product = std::get_if<MatmulOp>(&op.code)) return *product != MatmulOp::kOuter;
  if (const auto* movement = std::get_if<MovementOp>(&op.code)) {
    return *movement == MovementOp::kScatterAdd || *movement == MovementOp::kIndexAdd;
  }
  const auto* reduction = std::get_if<ReductionOp>(&op.code);
  if (reduction == nullptr || op.domain == Domain::kExact) return false;
  using enum ReductionOp;
  return *reduction != kAmax && *reduction != kAmin && *reduction != kAminmax &&
         *reduction != kMax && *reduction != kMin;
}

}  // namespace stridewise
