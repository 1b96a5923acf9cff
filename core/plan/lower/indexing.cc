#include "core/plan/lower/indexing.h"

#include "absl/strings/str_cat.h"

namespace stridewise {
namespace {

Expr Unscalared(Expr x) { return x.rank() == 0 ? Unsqueeze(x, 0) : x; }

// The operands that all of these ops have.
struct Indexed {
  explicit Indexed(const Operands& in)
      : x(Unscalared(in["input"])),
        dim(WrapDim(in.node().Int("dim"), x.rank())),
        index(Unscalared(in.Tensor("index"))) {
    in.Require(index, 0, x.size(dim) - 1,
               absl::StrCat("index $0 is out of range for dim ", dim, " of size ", x.size(dim)));
  }

  // A vector of indices, repeated so as to pick whole slices.
  Expr OfSlices() const {
    Dims shape(x.rank(), 1);
    shape[dim] = index.size(0);
    const Expr along = Reshape(index, shape);
    shape = x.shape();
    shape[dim] = index.size(0);
    return Expand(along, shape);
  }

  Expr x;
  int dim;
  Expr index;
};

// Integers in the order of `x`, where NaN is the greatest and the two zeros are equal.
Expr SortKeys(Expr x) {
  const DType dtype = SizeOf(x.dtype()) == 8 ? DType::kI64 : DType::kI32;
  if (!IsFloat(x.dtype())) return CastTo(x, dtype);
  const Expr bits = Bitcast(Widen(x) + 0, dtype);
  const Expr greatest = bits.Like(Scalar::Int(MaxInteger(dtype)));
  return Where(IsNan(Widen(x)), greatest, Where(bits < 0, bits ^ greatest, bits));
}

}  // namespace

Expr LowerGather(const Operands& in) {
  const Indexed at(in);
  return at.index.empty() ? CastTo(at.index, at.x.dtype()) : Gather(at.x, at.dim, at.index);
}

Expr LowerIndexSelect(const Operands& in) {
  const Indexed at(in);
  return Gather(at.x, at.dim, at.OfSlices());
}

Expr LowerScatter(const Operands& in, bool adds) {
  const Indexed at(in);
  if (at.index.empty()) return at.x;
  Expr source = in["src"];
  source = source.rank() == 0
               ? Expand(source, at.index.shape())
               : Restride(source, [&](Layout& all) { all.shape = at.index.shape(); });
  return adds ? Scatter(Widen(at.x), at.dim, at.index, Widen(source), true)
              : Scatter(at.x, at.dim, at.index, source, false);
}

Expr LowerIndexAdd(const Operands& in) {
  const Indexed at(in);
  const Expr source = Widen(Unscalared(in["source"])) * Widen(in["alpha"]);
  return Scatter(Widen(at.x), at.dim, at.OfSlices(), source, true);
}

Exprs LowerSort(const Operands& in, bool descending) {
  const Expr x = Unscalared(in["input"]);
  const int dim = WrapDim(in.node().Int("dim"), x.rank());
  const int last = x.rank() - 1;
  const Expr keys = MoveDim(descending ? ~SortKeys(x) : SortKeys(x), dim, last);
  Dims shape = keys.shape();
  if (!in.result_shape().empty()) shape.back() = in.result_shape()[dim];
  Expr order = Constant(in.graph(), {}, DType::kI64, shape);
  if (!order.empty() && x.size(dim) > 1) {
    const TermId rows = WithImage(keys, ContiguousLayout(keys.shape())).id();
    order = {in.graph(), in.graph().Add({.kind = TermKind::kSort,
                                         .dtype = DType::kI64,
                                         .image = ContiguousLayout(shape),
                                         .operands = {rows}})};
  }
  const Expr indices = MoveDim(order, last, dim);
  return {Gather(x, dim, indices), indices};
}

}  // namespace stridewise
