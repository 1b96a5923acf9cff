// Movement ops that take indices or give them.
#include "core/ops/families/table.h"

namespace stridewise {
namespace {

absl::Status RequireIndexDType(const Typing& typing) {
  const DType dtype = typing["index"].dtype;
  if (dtype == DType::kI64 || dtype == DType::kI32) return absl::OkStatus();
  return Invalid("'index' must be i64 or i32");
}

// PyTorch's gather and scatter return before they look at an empty index.
absl::Status GatherTypes(Typing& typing) {
  if (!typing["index"].empty()) RETURN_IF_ERROR(RequireIndexDType(typing));
  return KeepDType(typing);
}

absl::Status ScatterTypes(Typing& typing) {
  RETURN_IF_ERROR(RequireInputDType(typing, {"src"}));
  if (!typing["index"].empty()) {
    RETURN_IF_ERROR(CheckNumberFits(typing.call(), "src", typing["input"].dtype));
  }
  return GatherTypes(typing);
}

absl::Status IndexSelectTypes(Typing& typing) {
  RETURN_IF_ERROR(RequireIndexDType(typing));
  return KeepDType(typing);
}

absl::Status IndexAddTypes(Typing& typing) {
  RETURN_IF_ERROR(RequireInputDType(typing, {"source"}));
  RETURN_IF_ERROR(CheckNumberFits(typing.call(), "alpha", typing["input"].dtype));
  return IndexSelectTypes(typing);
}

Shape AtLeast1D(const TensorType& type) { return type.rank() == 0 ? Shape{1} : type.shape; }

// The dimension of `input` that is indexed, in which there must be something to index.
absl::StatusOr<int> IndexedAxis(const Relation& relation) {
  ASSIGN_OR_RETURN(const int dim, relation.Axis("dim", relation["input"].rank()));
  if (!relation["index"].empty() &&
      !relation.solver().AtMost(1, AtLeast1D(relation["input"])[dim])) {
    return Invalid("every index is out of range, as dim ", dim, " is empty");
  }
  return dim;
}

// Requires that `index` have the rank of operand `name`, and be no larger except along `free_dim`.
absl::Status RequireIndexWithin(const Relation& relation, absl::string_view name, int free_dim) {
  if (relation["index"].empty()) return absl::OkStatus();
  const Shape index = AtLeast1D(relation["index"]);
  const Shape other = AtLeast1D(relation[name]);
  if (index.size() != other.size()) return Invalid("'index' must have the rank of '", name, "'");
  for (int d = 0; d < static_cast<int>(index.size()); ++d) {
    if (d != free_dim && !relation.solver().AtMost(index[d], other[d])) {
      return Invalid("'index' is larger than '", name, "' along dim ", d);
    }
  }
  return absl::OkStatus();
}

absl::Status GatherShape(Relation& relation) {
  ASSIGN_OR_RETURN(const int dim, IndexedAxis(relation));
  RETURN_IF_ERROR(RequireIndexWithin(relation, "input", dim));
  return relation.Give(relation["index"].shape);
}

absl::Status ScatterShape(Relation& relation) {
  ASSIGN_OR_RETURN(const int dim, IndexedAxis(relation));
  RETURN_IF_ERROR(RequireIndexWithin(relation, "input", dim));
  if (relation.call().IsTensor("src")) RETURN_IF_ERROR(RequireIndexWithin(relation, "src", -1));
  return KeepShape(relation);
}

// The shape of `input` with as many slices along `dim` as the vector `index` names.
absl::StatusOr<Shape> IndexedSlicesShape(const Relation& relation) {
  if (relation["index"].rank() > 1) return Invalid("'index' must be 0-d or 1-d");
  ASSIGN_OR_RETURN(const int dim, IndexedAxis(relation));
  const Dim count = AtLeast1D(relation["index"])[0];
  Shape shape = relation["input"].shape;
  if (!shape.empty()) {
    shape[dim] = count;
  } else if (!relation.solver().Equal(count, 1)) {
    return Invalid("a 0-d tensor takes exactly one index");
  }
  return shape;
}

absl::Status IndexSelectShape(Relation& relation) {
  ASSIGN_OR_RETURN(Shape shape, IndexedSlicesShape(relation));
  return relation.Give(std::move(shape));
}

absl::Status IndexAddShape(Relation& relation) {
  ASSIGN_OR_RETURN(const Shape slices, IndexedSlicesShape(relation));
  if (!relation.solver().Equal(slices, relation["source"].shape)) {
    return Invalid("'source' must have shape ", ToString(slices));
  }
  return KeepShape(relation);
}

absl::Status ArgsortTypes(Typing& typing) {
  return typing.Give(typing["input"].dtype, DType::kI64);
}

absl::Status TopkTypes(Typing& typing) {
  typing.in_torch = typing["input"].dtype != DType::kBool;
  return KeepDTypeWithIndices(typing);
}

absl::Status TopkShape(Relation& relation) {
  const TensorType& input = relation["input"];
  ASSIGN_OR_RETURN(const int dim, relation.Axis("dim", input.rank()));
  const Dim k = relation.Size("k");
  if (!relation.solver().AtMost(0, k) || !relation.solver().AtMost(k, AtLeast1D(input)[dim])) {
    return Invalid("k=", ToString(k), " is out of range for dim ", dim);
  }
  Shape shape = input.shape;
  if (!shape.empty()) shape[dim] = k;
  return relation.Give(std::move(shape));
}

constexpr Param kIndexParam = {"index", ParamKind::kIndex};

// The order of ties is unspecified without `stable`, as is all order without `sorted`.
constexpr Params kSortParams = {kInputParam, kDimParam.Default(-1),
                                FlagParam("descending").Default(false),
                                FlagParam("stable").Default(false).KeywordOnly().Drawn(1, 1)};
constexpr Params kTopkParams = {kInputParam, SizeParam("k"), kDimParam.Default(-1),
                                FlagParam("largest").Default(true),
                                FlagParam("sorted").Default(true).Drawn(1, 1)};

}  // namespace

absl::Span<const Op> IndexingOps() {
  using enum MovementOp;
  static constexpr Op kOps[] = {
      Entry("gather", kGather, {kInputParam, kDimParam, kIndexParam}, GatherTypes, GatherShape)
          .Also(kOutForm),
      Entry("index_select", kIndexSelect, {kInputParam, kDimParam, kIndexParam}, IndexSelectTypes,
            IndexSelectShape)
          .Also(kOutForm),
      Entry("scatter", kScatter,
            {kInputParam, kDimParam, kIndexParam, OperandParam("src").Alias("value")}, ScatterTypes,
            ScatterShape)
          .Also(kInPlaceAndOut)
          .On(Domain::kDistinct),
      Entry("scatter_add", kScatterAdd, {kInputParam, kDimParam, kIndexParam, TensorParam("src")},
            ScatterTypes, ScatterShape)
          .Also(kInPlaceAndOut),
      Entry("index_add", kIndexAdd,
            {kInputParam, kDimParam, kIndexParam, TensorParam("source"), kAlphaKeyword},
            IndexAddTypes, IndexAddShape)
          .Also(kInPlaceAndOut),
      Entry("sort", kSort, kSortParams, KeepDTypeWithIndices, KeepShapeAlongDim)
          .Also(kOutForm)
          .GivingPair(kValuesAndIndices)
          .On(Domain::kExact),
      Entry("argsort", kArgsort, kSortParams, ArgsortTypes, KeepShapeAlongDim).On(Domain::kExact),
      Entry("topk", kTopk, kTopkParams, TopkTypes, TopkShape)
          .Also(kOutForm)
          .GivingPair(kValuesAndIndices)
          .On(Domain::kExact),
  };
  return kOps;
}

}  // namespace stridewise
