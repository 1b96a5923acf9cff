#include "core/fuzz/generate/no_ops.h"

#include <array>
#include <cstdint>
#include <limits>
#include <numeric>

namespace stridewise {
namespace {

// The likelier ones are listed twice.
constexpr auto kNoOps = std::to_array<OpCode>({
    ViewOp::kPermute,   ElementwiseOp::kMul, ViewOp::kSlice,           ElementwiseOp::kAdd,
    ElementwiseOp::kTo, ViewOp::kReshape,    ViewOp::kClone,           ElementwiseOp::kSub,
    ViewOp::kExpand,    ViewOp::kPermute,    MovementOp::kCat,         ElementwiseOp::kMul,
    ViewOp::kTranspose, ElementwiseOp::kDiv, ViewOp::kContiguous,      MovementOp::kRepeat,
    ViewOp::kSlice,     ViewOp::kNarrow,     MovementOp::kConstantPad, MovementOp::kRoll,
});

std::optional<ValueId> AddArithmeticNoOp(Assembly& assembly, ValueId x, ElementwiseOp op) {
  using enum ElementwiseOp;
  const DType dtype = assembly[x].dtype;
  if (op == kTo) return assembly.Apply(op, {x, dtype});
  if (IsQuantized(dtype) || (op == kDiv && !IsFloat(dtype))) return std::nullopt;
  const int unit = op == kMul || op == kDiv ? 1 : 0;
  if (dtype == DType::kBool) {
    return op == kSub ? std::nullopt : assembly.Apply(op, {x, Scalar::Bool(unit != 0)});
  }
  const bool real = IsFloat(dtype) && assembly.setting().random.Percent(50);
  return assembly.Apply(op, {x, real ? Scalar::Float(unit) : Scalar::Int(unit)});
}

// Those that work along a dimension.
std::optional<ValueId> AddNoOpAlongDim(Assembly& assembly, ValueId x, OpCode code) {
  Random& random = assembly.setting().random;
  const Dims shape = assembly[x].layout.shape;
  const auto rank = static_cast<int>(shape.size());
  if (rank == 0) return std::nullopt;
  const int64_t named = random.Between(-rank, rank - 1);
  const int64_t size = shape[WrapDim(named, rank)];
  const Scalar dim = Scalar::Int(named);
  if (IsOp(code, ViewOp::kSlice)) {
    const Arg start = random.Percent(50) ? Arg() : Scalar::Int(random.OneOf({int64_t{0}, -size}));
    const int64_t far = random.OneOf({size, size + 2, std::numeric_limits<int64_t>::max()});
    const Arg end = random.Percent(30) ? Arg() : Scalar::Int(far);
    return assembly.Apply(code, {x, dim, start, end});
  }
  if (IsOp(code, ViewOp::kNarrow)) {
    return assembly.Apply(code, {x, dim, Scalar::Int(0), Scalar::Int(size)});
  }
  if (IsOp(code, ViewOp::kTranspose)) return assembly.Apply(code, {x, dim, dim});
  if (IsOp(code, MovementOp::kCat)) return assembly.Apply(code, {ValueIds{x}, dim});
  if (IsOp(code, MovementOp::kRepeat)) return assembly.Apply(code, {x, Dims(rank, 1)});
  if (IsOp(code, MovementOp::kConstantPad)) return assembly.Apply(code, {x, Dims{0, 0}});
  return assembly.Apply(code, {x, Dims{random.OneOf({int64_t{0}, size})}, Dims{named}});
}

std::optional<ValueId> AddNoOpOf(Assembly& assembly, ValueId x, OpCode code) {
  if (const auto* op = std::get_if<ElementwiseOp>(&code))
    return AddArithmeticNoOp(assembly, x, *op);
  if (IsOp(code, ViewOp::kPermute)) {
    Dims order(assembly[x].layout.rank());
    std::iota(order.begin(), order.end(), 0);
    return assembly.Apply(code, {x, order});
  }
  if (IsOp(code, ViewOp::kClone)) return assembly.Apply(code, {x});
  if (IsOp(code, ViewOp::kExpand)) return assembly.Apply(code, {x, assembly[x].layout.shape});
  if (IsOp(code, ViewOp::kContiguous) || IsOp(code, ViewOp::kReshape)) {
    if (!assembly.IsCertain(x)) return std::nullopt;
    if (IsOp(code, ViewOp::kContiguous)) return assembly.Apply(code, {x});
    return assembly.Apply(code, {x, assembly[x].layout.shape});
  }
  return AddNoOpAlongDim(assembly, x, code);
}

}  // namespace

std::optional<ValueId> AddNoOp(Assembly& assembly, ValueId x) {
  const size_t first = assembly.setting().random.Below(kNoOps.size());
  for (size_t i = 0; i < kNoOps.size(); ++i) {
    const OpCode code = kNoOps[(first + i) % kNoOps.size()];
    if (!assembly.setting().menu.Allows(code)) continue;
    if (const std::optional<ValueId> result = AddNoOpOf(assembly, x, code)) return result;
  }
  return std::nullopt;
}

}  // namespace stridewise
