#include "core/plan/lower/quantized.h"

#include <cmath>

namespace stridewise {
namespace {

float ScaleOf(const Value& value) { return static_cast<float>(value.quantization.scale); }

Expr StepsFromZeroPoint(Expr stored, const Value& value) {
  return CastTo(stored, DType::kI32) - value.quantization.zero_point;
}

Expr Dequantize(Expr stored, const Value& from) {
  return CastTo(StepsFromZeroPoint(stored, from), DType::kF32) * ScaleOf(from);
}

// `steps` are whole floats. NaN fails the comparison, and so becomes the greatest integer.
Expr Saturate(Expr steps, const Value& to) {
  const Expr shifted = steps + to.quantization.zero_point;
  const auto greatest = static_cast<double>(MaxInteger(to.dtype));
  const auto least = static_cast<double>(MinInteger(to.dtype));
  const Expr capped = Where(shifted < greatest, shifted, shifted.Like(greatest));
  return CastTo(CastTo(Where(capped > least, capped, capped.Like(least)), DType::kI32),
                StoredDType(to.dtype));
}

// Adding a half itself would carry the f32 just below a half up to one.
Expr RoundHalfAway(Expr x) {
  const double nearly_half = std::nextafter(0.5F, 0.0F);
  return Apply(Primitive::kTrunc, {x + Where(x < 0, x.Like(-nearly_half), x.Like(nearly_half))});
}

Expr RealArgument(const Operands& in, absl::string_view name) {
  const Node& node = in.node();
  if (node.IsTensor(name)) return Dequantize(in.Tensor(name), in.ValueOf(node.Operand(name)));
  return Constant(in.graph(), node.Number(name), DType::kF32);
}

}  // namespace

Expr Quantize(Expr real, const Value& to) {
  return Saturate(Apply(Primitive::kRound, {real * (1 / ScaleOf(to))}), to);
}

Expr Requantize(Expr stored, const Value& from, const Value& to) {
  if (from.quantization == to.quantization) return stored;
  const float ratio = ScaleOf(from) / ScaleOf(to);
  const float bias = static_cast<float>(from.quantization.zero_point) * ratio;
  return Saturate(RoundHalfAway((CastTo(stored, DType::kF32) * ratio) - bias), to);
}

Expr LowerQuantizedElementwise(ElementwiseOp op, const Operands& in) {
  if (op == ElementwiseOp::kRelu) return Max(in["input"], in.Zero());
  if (op == ElementwiseOp::kTo) return in["input"];
  const Expr x = RealArgument(in, "input");
  const Expr y = RealArgument(in, "other");
  if (op == ElementwiseOp::kMul) return Quantize(x * y, in.result());
  const bool is_scaled = in.node().Number("alpha").ToDouble() != 1;
  return Quantize(x + (is_scaled ? y * RealArgument(in, "alpha") : y), in.result());
}

Expr LowerQuantizedMean(const Operands& in) {
  const Expr steps = StepsFromZeroPoint(in["input"], in.result());
  const DimSet dims = ReducedDims(in.node(), steps.rank());
  int64_t count = 1;
  for (int d = 0; d < steps.rank(); ++d) count *= Contains(dims, d) ? steps.size(d) : 1;
  const DType wide = count <= INT32_MAX / UINT8_MAX ? DType::kI32 : DType::kI64;
  const Expr sum = Reduce(Reducer::kSum, {CastTo(steps, wide)}, dims);
  return Saturate(Apply(Primitive::kRound, {CastTo(sum, DType::kF64) / static_cast<double>(count)}),
                  in.result());
}

Exprs Decompose(QuantizedOp op, const Operands& in) {
  const Value& input = in.ValueOf(in.node().Operand("input"));
  switch (op) {
    case QuantizedOp::kQuantize:
      return {Quantize(in.Tensor("input"), in.result())};
    case QuantizedOp::kDequantize:
      if (IsQuantized(input.dtype)) return {Dequantize(in.Tensor("input"), input)};
      break;
    case QuantizedOp::kIntRepr:
      break;
  }
  return {in.Tensor("input")};
}

}  // namespace stridewise
