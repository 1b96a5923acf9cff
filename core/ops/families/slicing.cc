// Views that show part of their operand.
#include "core/ops/families/table.h"

namespace stridewise {
namespace {

absl::Status SelectionShape(Relation& relation) {
  ASSIGN_OR_RETURN(Shape shape, SelectedShape(relation));
  return relation.Give(std::move(shape));
}

absl::Status SelectionLayout(Placement& placement) {
  return placement.View(SelectedRegion(placement.call(), placement.input()));
}

absl::Status NarrowShape(Relation& relation) {
  Solver& solver = relation.solver();
  ASSIGN_OR_RETURN(const int dim, ExistingAxis(relation));
  RETURN_IF_ERROR(RequireNotNegative(relation, "length"));
  Shape shape = relation["input"].shape;
  const int64_t start = relation.call().Int("start");
  const Dim first = start < 0 ? solver.Sum(shape[dim], start) : start;
  const Dim length = relation.Size("length");
  if (!solver.AtMost(0, first) || !solver.AtMost(solver.Sum(first, length), shape[dim])) {
    return Invalid("start ", start, " and length ", ToString(length), " leave dim ", dim,
                   " of size ", ToString(shape[dim]));
  }
  shape[dim] = length;
  return relation.Give(std::move(shape));
}

absl::Status NarrowLayout(Placement& placement) {
  Layout layout = placement.input();
  const int dim = WrapDim(placement.call().Int("dim"), layout.rank());
  const int64_t start = placement.call().Int("start");
  layout.offset += (start < 0 ? start + layout.shape[dim] : start) * layout.strides[dim];
  layout.shape = placement.results[0].shape;
  return placement.View(std::move(layout));
}

template <typename List>
void EraseBoth(List& list, int a, int b) {
  list.erase(list.begin() + std::max(a, b));
  list.erase(list.begin() + std::min(a, b));
}

absl::Status DiagonalShape(Relation& relation) {
  Solver& solver = relation.solver();
  ASSIGN_OR_RETURN(const int rows, relation.Axis("dim1", relation["input"].rank()));
  ASSIGN_OR_RETURN(const int columns, relation.Axis("dim2", relation["input"].rank()));
  if (rows == columns) return Invalid("dim1 and dim2 are the same dimension");
  Shape shape = relation["input"].shape;
  const int64_t offset = relation.call().Int("offset");
  const Dim height = solver.Sum(shape[rows], std::min<int64_t>(offset, 0));
  const Dim width = solver.Difference(shape[columns], std::max<int64_t>(offset, 0));
  EraseBoth(shape, rows, columns);
  shape.push_back(solver.Max(solver.Min(height, width), 0));
  return relation.Give(std::move(shape));
}

absl::Status DiagonalLayout(Placement& placement) {
  const Layout& input = placement.input();
  const int rows = WrapDim(placement.call().Int("dim1"), input.rank());
  const int columns = WrapDim(placement.call().Int("dim2"), input.rank());
  const int64_t offset = placement.call().Int("offset");
  Layout layout{placement.results[0].shape, input.strides, input.offset};
  if (layout.shape.back() > 0) {
    layout.offset += offset >= 0 ? offset * input.strides[columns] : -offset * input.strides[rows];
  }
  EraseBoth(layout.strides, rows, columns);
  layout.strides.push_back(input.strides[rows] + input.strides[columns]);
  return placement.View(std::move(layout));
}

absl::Status UnfoldShape(Relation& relation) {
  Solver& solver = relation.solver();
  Shape shape = relation["input"].shape;
  ASSIGN_OR_RETURN(const int dim, relation.Axis("dimension", relation["input"].rank()));
  RETURN_IF_ERROR(RequireNotNegative(relation, "size"));
  const Dim window = relation.Size("size");
  const int64_t step = relation.call().Int("step");
  if (step <= 0) return Invalid("step ", step, " is not positive");
  if (!solver.AtMost(window, shape.empty() ? 1 : shape[dim])) {
    return Invalid("size ", ToString(window), " is more than that of dim ", dim);
  }
  if (!shape.empty()) {
    shape[dim] = solver.Sum(solver.FloorQuotient(solver.Difference(shape[dim], window), step), 1);
  }
  shape.push_back(window);
  return relation.Give(std::move(shape));
}

absl::Status UnfoldLayout(Placement& placement) {
  const Layout& input = placement.input();
  Layout layout{placement.results[0].shape, input.strides, input.offset};
  const int dim = WrapDim(placement.call().Int("dimension"), input.rank());
  layout.strides.push_back(input.rank() == 0 ? 1 : input.strides[dim]);
  if (input.rank() > 0) {
    layout.strides[dim] = ScaleStride(input.strides[dim], placement.call().Int("step"));
  }
  return placement.View(std::move(layout));
}

absl::Status AsStridedShape(Relation& relation) {
  RETURN_IF_ERROR(RequireNotNegative(relation, "size"));
  Shape shape = relation.Sizes("size");
  if (shape.size() != relation.call().Ints("stride").size()) {
    return Invalid("'size' and 'stride' differ in length");
  }
  return relation.Give(std::move(shape));
}

absl::Status AsStridedLayout(Placement& placement) {
  const Call& call = placement.call();
  const int64_t offset =
      call.Has("storage_offset") ? call.Int("storage_offset") : placement.input().offset;
  return placement.View({placement.results[0].shape, call.Ints("stride"), offset});
}

absl::Status GivePieces(Relation& relation, int dim, const Shape& sizes) {
  RETURN_IF_ERROR(relation.ResultCount(static_cast<int64_t>(sizes.size())).status());
  for (const Dim size : sizes) {
    relation.results.push_back(relation["input"].shape);
    relation.results.back()[dim] = size;
  }
  return absl::OkStatus();
}

// Pieces of `size`, and a last one that may be shorter.
absl::Status GiveEqualPieces(Relation& relation, int dim, Dim size) {
  Solver& solver = relation.solver();
  const Dim whole = relation["input"].shape[dim];
  ASSIGN_OR_RETURN(const int64_t count,
                   relation.ResultCount(solver.Max(solver.CeilQuotient(whole, size), 1)));
  Shape sizes(count, size);
  sizes.back() = solver.Difference(whole, solver.Product(size, count - 1));
  return GivePieces(relation, dim, sizes);
}

absl::Status SplitShape(Relation& relation) {
  ASSIGN_OR_RETURN(const int dim, ExistingAxis(relation));
  RETURN_IF_ERROR(RequireNotNegative(relation, "split_size"));
  const Dim size = relation.Size("split_size");
  if (!relation.solver().Is(size, 0)) return GiveEqualPieces(relation, dim, size);
  if (relation.solver().Equal(relation["input"].shape[dim], 0)) return KeepShape(relation);
  return Invalid("split_size can be 0 only along an empty dimension");
}

absl::Status SplitWithSizesShape(Relation& relation) {
  ASSIGN_OR_RETURN(const int dim, ExistingAxis(relation));
  RETURN_IF_ERROR(RequireNotNegative(relation, "split_sizes"));
  const Shape sizes = relation.Sizes("split_sizes");
  Dim total = 0;
  for (const Dim size : sizes) total = relation.solver().Sum(total, size);
  if (!relation.solver().Equal(total, relation["input"].shape[dim])) {
    return Invalid("sizes ", ToString(sizes), " do not add up to the size of dim ", dim);
  }
  return GivePieces(relation, dim, sizes);
}

absl::Status ChunkShape(Relation& relation) {
  ASSIGN_OR_RETURN(const int dim, ExistingAxis(relation));
  const int64_t chunks = relation.call().Int("chunks");
  if (chunks <= 0) return Invalid("chunks=", chunks, " is not positive");
  const Dim whole = relation["input"].shape[dim];
  if (!relation.solver().Is(whole, 0)) {
    return GiveEqualPieces(relation, dim, relation.solver().CeilQuotient(whole, chunks));
  }
  ASSIGN_OR_RETURN(const int64_t count, relation.ResultCount(chunks));
  return GivePieces(relation, dim, Shape(count, 0));
}

absl::Status PiecesLayout(Placement& placement) {
  const Layout& input = placement.input();
  const int dim = WrapDim(placement.call().Int("dim"), input.rank());
  int64_t offset = input.offset;
  for (Layout& piece : placement.results) {
    piece.strides = input.strides;
    piece.offset = offset;
    offset += piece.shape[dim] * input.strides[dim];
  }
  placement.aliases = true;
  return absl::OkStatus();
}

absl::Status UnbindShape(Relation& relation) {
  ASSIGN_OR_RETURN(const int dim, ExistingAxis(relation));
  Shape shape = relation["input"].shape;
  ASSIGN_OR_RETURN(const int64_t count, relation.ResultCount(shape[dim]));
  shape.erase(shape.begin() + dim);
  relation.results.assign(count, shape);
  return absl::OkStatus();
}

absl::Status UnbindLayout(Placement& placement) {
  const Layout& input = placement.input();
  const int dim = WrapDim(placement.call().Int("dim"), input.rank());
  int64_t offset = input.offset;
  for (Layout& piece : placement.results) {
    piece.strides = input.strides;
    piece.strides.erase(piece.strides.begin() + dim);
    piece.offset = offset;
    offset += input.strides[dim];
  }
  placement.aliases = true;
  return absl::OkStatus();
}

// An op that cuts `input` along `dim`, as `how` says.
constexpr Entry Splitting(const char* name, ViewOp code, Param how, ShapeRule rule) {
  return Entry(name, code, {kInputParam, how, kDimParam.Default(0)}, KeepDType, rule, PiecesLayout)
      .GivingMany();
}

}  // namespace

absl::Span<const Op> SlicingOps() {
  using enum ViewOp;
  static constexpr Op kOps[] = {
      Entry("slice", kSlice,
            {kInputParam, kDimParam.Default(0), kSliceStart, kSliceEnd, kSliceStep}, KeepDType,
            SelectionShape, SelectionLayout),
      Entry("select", kSelect, {kInputParam, kDimParam, IntParam("index")}, KeepDType,
            SelectionShape, SelectionLayout),
      Entry("narrow", kNarrow, {kInputParam, kDimParam, IntParam("start"), SizeParam("length")},
            KeepDType, NarrowShape, NarrowLayout),
      Entry("diagonal", kDiagonal,
            {kInputParam, IntParam("offset").Default(0), DimParam("dim1").Default(0),
             DimParam("dim2").Default(1)},
            KeepDType, DiagonalShape, DiagonalLayout),
      Entry("unfold", kUnfold,
            {kInputParam, DimParam("dimension"), SizeParam("size"), IntParam("step").Drawn(1, 3)},
            KeepDType, UnfoldShape, UnfoldLayout),
      Entry("as_strided", kAsStrided,
            {kInputParam, SizesParam("size"), IntsParam("stride").Drawn(0, 4),
             IntParam("storage_offset").Optional().Drawn(0, 3)},
            KeepDType, AsStridedShape, AsStridedLayout)
          .Also(kInPlaceForm),
      Splitting("split", kSplit, SizeParam("split_size").Alias("split_size_or_sections"),
                SplitShape),
      Splitting("split", kSplitWithSizes, SizesParam("split_sizes").Alias("split_size_or_sections"),
                SplitWithSizesShape),
      Splitting("split_with_sizes", kSplitWithSizes, SizesParam("split_sizes"),
                SplitWithSizesShape),
      Splitting("chunk", kChunk, IntParam("chunks").Drawn(1, 4), ChunkShape),
      Entry("unbind", kUnbind, {kInputParam, kDimParam.Default(0)}, KeepDType, UnbindShape,
            UnbindLayout)
          .GivingMany(),
  };
  return kOps;
}

}  // namespace stridewise
