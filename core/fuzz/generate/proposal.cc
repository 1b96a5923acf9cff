#include "core/fuzz/generate/proposal.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace stridewise {
namespace {

class Proposer {
 public:
  Proposer(Aim aim, absl::Span<const ValueId> reusable, const Palette& palette, Random& random,
           Template& draft)
      : aim_(aim), reusable_(reusable), palette_(palette), random_(random), draft_(draft) {
    dtype_ = random_.Percent(75) ? aim.dtype : random_.Pick(palette.dtypes);
    const int any_rank = static_cast<int>(random_.Between(0, palette.max_rank));
    rank_ = LimitRank(random_.OneOf({aim.rank, aim.rank, aim.rank, aim.rank, aim.rank + 1,
                                     aim.rank + 1, aim.rank - 1, any_rank}));
    const int some = static_cast<int>(random_.Between(0, rank_));
    length_ = random_.OneOf({rank_, aim.rank, some, 1, 1, 2});
  }

  TemplateNode Propose(const Op& op) {
    TemplateNode node{{&op}};
    node.call.args.reserve(op.params.size());
    for (size_t i = 0; i < op.params.size(); ++i) {
      const Param& param = op.params[i];
      if (LeavesOut(param)) {
        node.call.args.push_back(DefaultArg(param));
        continue;
      }
      if (param.kind == ParamKind::kSize) node.open.push_back({i, {NewSize()}});
      if (param.kind == ParamKind::kSizes) node.open.push_back({i, DrawSizes()});
      node.call.args.push_back(DrawArg(param));
    }
    return node;
  }

 private:
  int LimitRank(int rank) const { return std::clamp(rank, 0, palette_.max_rank); }

  bool LeavesOut(const Param& param) {
    if (param.required) return false;
    if (param.kind == ParamKind::kScale || param.kind == ParamKind::kZeroPoint) return true;
    // A flag that is drawn from one value has an unspecified outcome under the other.
    if (param.kind == ParamKind::kFlag && param.low == param.high) return false;
    return random_.Percent(param.kind == ParamKind::kDType ? 70 : 35);
  }

  Arg DrawArg(const Param& param) {
    switch (param.kind) {
      case ParamKind::kTensor:
        return DrawTensor();
      case ParamKind::kMask:
        return Operand(DType::kBool, NextRank());
      case ParamKind::kIndex:
        return NewValue(DType::kI64, LimitRank(random_.OneOf({rank_, 1})));
      case ParamKind::kTensors:
        return DrawTensors();
      case ParamKind::kTensorOrNumber:
        if (random_.Percent(first_ ? 70 : 90)) return DrawTensor();
        return DrawOperandNumber(param);
      case ParamKind::kNumber:
        return DrawNumber(param);
      case ParamKind::kInt:
        return Scalar::Int(DrawInt(param));
      case ParamKind::kDim:
        return Scalar::Int(
            SpellDim(random_.Between(0, std::max(rank_, aim_.rank) - (rank_ > 0 ? 1 : 0))));
      case ParamKind::kSize:
        return Scalar::Int(0);  // The node's open sizes stand in for these two.
      case ParamKind::kSizes:
        return Dims();
      case ParamKind::kInts:
        return DrawInts(param);
      case ParamKind::kDims:
        return DrawDims(param);
      case ParamKind::kFlag:
        return Scalar::Bool(DrawInt(param) != 0);
      case ParamKind::kDType:
        return aim_.dtype;
      case ParamKind::kScale:
      case ParamKind::kZeroPoint:
        return {};
      case ParamKind::kWord:
        break;
    }
    return std::string(random_.Pick(param.words));
  }

  Dim NewSize() { return draft_.solver.NewVariable({palette_.least_size, palette_.max_elements}); }

  Shape DrawSizes() {
    Shape sizes(random_.Percent(50) ? aim_.rank : length_);
    for (Dim& size : sizes) size = NewSize();
    if (!sizes.empty() && random_.Percent(15)) sizes[random_.Below(sizes.size())] = -1;
    return sizes;
  }

  ValueId NewValue(DType dtype, int rank) {
    const int ones = first_ ? 15 : 4;  // Sizes of 1 are how a later operand broadcasts.
    TensorType& type = draft_.types.emplace_back(TensorType{dtype, Shape(rank)});
    for (Dim& size : type.shape) size = random_.Percent(ones) ? Dim(1) : NewSize();
    return static_cast<ValueId>(draft_.types.size() - 1);
  }

  ValueId Operand(DType dtype, int rank) {
    if (!reusable_.empty() && random_.Percent(palette_.reuse)) {
      const size_t first = random_.Below(reusable_.size());
      for (size_t i = 0; i < reusable_.size(); ++i) {
        const ValueId id = reusable_[(first + i) % reusable_.size()];
        if (draft_[id].dtype == dtype && draft_[id].rank() == rank) return id;
      }
    }
    return NewValue(dtype, rank);
  }

  int NextRank() {
    const int lower = static_cast<int>(random_.Between(0, rank_));
    return LimitRank(random_.OneOf({rank_, rank_, rank_, rank_, lower, lower, length_, aim_.rank}));
  }

  DType NextDType() {
    return random_.Percent(palette_.mixing) ? random_.Pick(palette_.dtypes) : dtype_;
  }

  ValueId DrawTensor() {
    if (!first_) return first_.emplace(Operand(dtype_, rank_));
    if (random_.Percent(5)) return *first_;
    const DType dtype = NextDType();
    return Operand(dtype, NextRank());
  }

  ValueIds DrawTensors() {
    ValueIds ids(random_.OneOf({1, 2, 2, 2, 3, 4}));
    for (ValueId& id : ids) id = Operand(NextDType(), rank_);
    if (random_.Percent(10)) ids.back() = ids.front();
    return ids;
  }

  int64_t DrawInt(const Param& param) {
    return random_.Between(static_cast<int64_t>(std::ceil(param.low)),
                           static_cast<int64_t>(param.high));
  }

  Dims DrawInts(const Param& param) {
    Dims ints(random_.OneOf({length_, length_, 2 * length_}));
    for (int64_t& value : ints) value = DrawInt(param);
    return ints;
  }

  int64_t SpellDim(int64_t dim) { return random_.Percent(30) ? dim - std::max(rank_, 1) : dim; }

  Arg DrawDims(const Param& param) {
    Dims dims = random_.Permutation(std::max(rank_, 1));
    dims.resize(std::min<size_t>(dims.size(), length_));
    for (int64_t& dim : dims) dim = SpellDim(dim);
    // PyTorch takes a bare integer for `dim`, but not for every list.
    if (dims.size() == 1 && param.name == "dim" && random_.Percent(60)) return Scalar::Int(dims[0]);
    return dims;
  }

  Scalar DrawNumber(const Param& param) {
    if (dtype_ == DType::kBool && param.low <= 0 && random_.Percent(70)) {
      return Scalar::Bool(random_.Percent(50));
    }
    // PyTorch's releases differ in what a negative number means beside an unsigned tensor.
    const bool natural = !IsFloat(dtype_) && !IsSigned(dtype_);
    if (natural) return Scalar::Int(std::abs(DrawInt(param)));
    if (!IsFloat(dtype_) || random_.Percent(30)) return Scalar::Int(DrawInt(param));
    if (param.name == "ord" && random_.Percent(30))
      return Scalar::Float(random_.OneOf({kInf, -kInf}));
    const double steps = palette_.values == ValueClass::kReal ? 10 : 2;
    const double real = std::ceil(random_.Uniform(param.low, param.high) * steps) / steps;
    return Scalar::Float(real + 0.0);  // The sum turns -0.0 into 0.0.
  }

  Scalar DrawOperandNumber(const Param& param) {
    if (IsFloat(dtype_) && palette_.values == ValueClass::kSpecial && random_.Percent(25)) {
      return Scalar::Float(random_.OneOf({kInf, -kInf, std::nan(""), -0.0}));
    }
    if (random_.Percent(15)) return Scalar::Int(random_.Between(0, 1));  // As in x + 0 and x * 1.
    if (IsFloat(aim_.dtype) && random_.Percent(10)) return Scalar::Float(random_.OneOf({0.5, 2.0}));
    return DrawNumber(param);
  }

  static constexpr double kInf = std::numeric_limits<double>::infinity();

  Aim aim_;
  absl::Span<const ValueId> reusable_;
  const Palette& palette_;
  Random& random_;
  Template& draft_;

  // Most arguments agree on these, as most ops want them to: the dtype and rank of the first
  // tensor, and the length of lists.
  DType dtype_ = DType::kF32;
  int rank_ = 0;
  int length_ = 0;

  std::optional<ValueId> first_;  // The first tensor of data.
};

}  // namespace

TemplateNode ProposeCall(const Op& op, Aim aim, absl::Span<const ValueId> reusable,
                         const Palette& palette, Random& random, Template& draft) {
  return Proposer(aim, reusable, palette, random, draft).Propose(op);
}

}  // namespace stridewise
