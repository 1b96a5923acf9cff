// The ops that copy, create or rearrange elements, as views, concatenations and updates.
#include <algorithm>

#include "core/plan/lower/indexing.h"
#include "core/plan/lower/operands.h"
#include "core/plan/lower/quantized.h"

namespace stridewise {
namespace {

Expr Join(const Operands& in, bool adds_dim) {
  const Node& node = in.node();
  const int dim = WrapDim(node.Int("dim"), static_cast<int>(in.result_shape().size()));
  Exprs parts;
  for (const ValueId id : node.Operands("tensors")) {
    const Expr part = IsQuantized(node.operand_dtype)
                          ? Requantize(in.Tensor(id), in.ValueOf(id), in.result())
                          : CastTo(in.Tensor(id), in.dtype());
    if (!part.empty()) parts.push_back(adds_dim ? Unsqueeze(part, dim) : part);
  }
  if (parts.empty()) return Constant(in.graph(), {}, in.dtype(), in.result_shape());
  return Concat(parts, dim);
}

Expr Flip(Expr x, DimSet dims) {
  return Restride(x, [&](Layout& layout) {
    for (int d = 0; d < layout.rank(); ++d) {
      if (!Contains(dims, d)) continue;
      layout.offset += (layout.shape[d] - 1) * layout.strides[d];
      layout.strides[d] = -layout.strides[d];
    }
  });
}

Expr Roll(Expr x, const Dims& shifts, Dims dims) {
  if (x.empty()) return x;
  if (dims.empty()) {
    x = Reshape(x, {ElementCount(x.shape())});
    dims = {0};
  }
  Dims totals(x.rank());
  for (size_t k = 0; k < dims.size(); ++k) {
    const int d = WrapDim(dims[k], x.rank());
    totals[d] = (totals[d] + (shifts[k] % x.size(d)) + x.size(d)) % x.size(d);
  }
  for (int d = 0; d < x.rank(); ++d) {
    const int64_t rest = x.size(d) - totals[d];
    x = Concat({Narrow(x, d, rest, totals[d]), Narrow(x, d, 0, rest)}, d);
  }
  return x;
}

// Each dimension gets a broadcast one outside it.
Expr Repeat(Expr x, const Dims& repeats) {
  return Restride(x, [&](Layout& layout) {
    Layout tiled{.offset = layout.offset};
    const auto add = [&](int64_t size, int64_t stride) {
      if (size == 1) return;
      tiled.shape.push_back(size);
      tiled.strides.push_back(stride);
    };
    const int lead = static_cast<int>(repeats.size()) - layout.rank();
    for (int d = -lead; d < layout.rank(); ++d) {
      add(repeats[lead + d], 0);
      if (d >= 0) add(layout.shape[d], layout.strides[d]);
    }
    layout = tiled;
  });
}

Expr Pad(Expr x, const Dims& pad, Expr value) {
  for (size_t k = 0; k < pad.size(); k += 2) {
    const int d = x.rank() - 1 - static_cast<int>(k / 2);
    const int64_t start = std::max<int64_t>(-pad[k], 0);
    x = Narrow(x, d, start, x.size(d) - start + std::min<int64_t>(pad[k + 1], 0));
  }
  for (size_t k = 0; k < pad.size(); k += 2) {
    const int d = x.rank() - 1 - static_cast<int>(k / 2);
    const auto border = [&](int64_t width) {
      Dims shape = x.shape();
      shape[d] = std::max<int64_t>(width, 0);
      return Expand(value, shape);
    };
    x = Concat({border(pad[k]), x, border(pad[k + 1])}, d);
  }
  return x;
}

Expr Triangle(const Operands& in, bool lower) {
  const Expr x = in["input"];
  const int64_t diagonal = in.node().Int("diagonal");
  const Dims sides = {x.size(x.rank() - 2), x.size(x.rank() - 1)};
  const Expr distance = Iota(x.graph(), IndexDType(sides[0] + sides[1]), {sides, {-1, 1}});
  const Expr edge = distance.Like(Scalar::Int(std::clamp(diagonal, -sides[0], sides[1])));
  return Where(lower ? distance <= edge : distance >= edge, x, in.Zero());
}

Expr ReplaceRegion(const Operands& in) {
  const Layout whole = ContiguousLayout(in.result_shape());
  return Update(WithImage(in["input"], whole), SelectedRegion(in.node(), whole), in["src"]);
}

Expr Arange(const Operands& in) {
  const auto [start, step] = ArangeProgression(in.node(), in.node().operand_dtype);
  const Expr count = Iota(in.graph(), DType::kI64, ContiguousLayout(in.result_shape()));
  const Expr steps = CastTo(count, start.dtype());
  return steps.Like(start) + (steps * steps.Like(step));
}

Expr Filled(const Operands& in, Scalar value) {
  return Constant(in.graph(), value, in.node().operand_dtype, in.result_shape());
}

}  // namespace

// Those that alias never get here, and the rest copy in row-major order.
Exprs Decompose(ViewOp /*op*/, const Operands& in) { return {in.Tensor("input")}; }

Exprs Decompose(WriteOp op, const Operands& in) {
  switch (op) {
    case WriteOp::kCopy:
      return {Expand(in["src"], in.result_shape())};
    case WriteOp::kFill:
      return {Expand(in["value"], in.result_shape())};
    case WriteOp::kZero:
      break;
  }
  return {Expand(in.Zero(), in.result_shape())};
}

Exprs Decompose(CreationOp op, const Operands& in) {
  using enum CreationOp;
  // clang-format off
  switch (op) {
    case kFull: case kFullLike: return {Filled(in, in.node().Number("fill_value"))};
    case kZeros: case kZerosLike: return {Filled(in, Scalar::Int(0))};
    case kOnes: case kOnesLike: return {Filled(in, Scalar::Int(1))};
    case kArange: break;
  }
  // clang-format on
  return {Arange(in)};
}

Exprs Decompose(MovementOp op, const Operands& in) {
  using enum MovementOp;
  const Node& node = in.node();
  const auto rank = static_cast<int>(in.result_shape().size());
  // clang-format off
  switch (op) {
    case kCat: return {Join(in, false)};
    case kStack: return {Join(in, true)};
    case kFlip: return {Flip(in["input"], ToDimSet(node.Ints("dims"), rank))};
    case kRoll: return {Roll(in["input"], node.Ints("shifts"), node.Ints("dims"))};
    case kRepeat: return {Repeat(in["input"], node.Ints("repeats"))};
    case kConstantPad: return {Pad(in["input"], node.Ints("pad"), in["value"])};
    case kMaskedFill: return {Where(in.Tensor("mask"), in["value"], in["input"])};
    case kTril: return {Triangle(in, true)};
    case kTriu: return {Triangle(in, false)};
    case kSliceScatter: case kSelectScatter: return {ReplaceRegion(in)};
    case kGather: return {LowerGather(in)};
    case kIndexSelect: return {LowerIndexSelect(in)};
    case kScatter: return {LowerScatter(in, false)};
    case kScatterAdd: return {LowerScatter(in, true)};
    case kIndexAdd: return {LowerIndexAdd(in)};
    case kSort: return LowerSort(in, node.Flag("descending"));
    case kArgsort: return {LowerSort(in, node.Flag("descending"))[1]};
    case kTopk: break;
  }
  // clang-format on
  return LowerSort(in, node.Flag("largest"));
}

}  // namespace stridewise
