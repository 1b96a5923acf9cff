#include "core/fuzz/minimize/kinds.h"

#include <algorithm>
#include <utility>

#include "core/fuzz/minimize/arguments.h"
#include "core/fuzz/minimize/draft.h"
#include "core/ops/op.h"

namespace stridewise::minimize {
namespace {

using C = CreationOp;
using E = ElementwiseOp;
using M = MovementOp;
using R = ReductionOp;

template <typename Family>
bool IsOf(const Node& node) {
  return !node.aliases && std::holds_alternative<Family>(node.op->code);
}

bool Writes(const Node& node) { return node.write != WriteMode::kNone; }

bool IsFloatFunction(const Node& node) {
  return IsOf<E>(node) && node.args.size() == 1 && IsFloat(node.result_dtypes[0]);
}

bool TakesOperand(const Param& param) {
  return param.kind == ParamKind::kTensor || param.kind == ParamKind::kTensorOrNumber;
}

// The tensors and numbers that the node computes with. Where they are more than `wanted`, those
// whose layouts may matter come first.
std::vector<Arg> OperandsFor(const Program& program, const Node& node, size_t wanted) {
  std::vector<Arg> operands;
  for (size_t i = 0; i < node.args.size(); ++i) {
    if (const auto* list = std::get_if<ValueIds>(&node.args[i])) {
      operands.insert(operands.end(), list->begin(), list->end());
    } else if (TakesOperand(node.op->params[i]) && node.args[i] != Arg()) {
      operands.push_back(node.args[i]);
    }
  }
  if (operands.size() <= wanted || node.write == WriteMode::kInPlace) return operands;
  if (node.op->code == OpCode(MatmulOp::kAddmm) && wanted == 2) return {operands[1], operands[2]};
  const auto interest = [&](const Arg& operand) {
    const auto* id = std::get_if<ValueId>(&operand);
    if (id == nullptr) return std::pair(false, int64_t{-1});
    const Layout& layout = program[*id].layout;
    return std::pair(layout != ContiguousLayout(layout.shape), ElementCount(layout.shape));
  };
  for (auto place = operands.begin(); place < operands.begin() + wanted; ++place) {
    const auto best = std::max_element(place, operands.end(), [&](const Arg& a, const Arg& b) {
      return interest(a) < interest(b);
    });
    std::rotate(place, best, best + 1);
  }
  return operands;
}

// For a parameter that is not an operand.
Arg ArgumentFor(const Program& program, const Node& node, const Param& param) {
  if (node.aliases) {
    const Layout& layout = program[node.results[0]].layout;
    if (param.name == "size") return layout.shape;
    return param.name == "stride" ? Arg(layout.strides) : Scalar::Int(layout.offset);
  }
  if (IsOf<C>(node) && (param.name == "size" || param.name == "dtype")) {
    const Value& result = program[node.results[0]];
    return param.name == "size" ? Arg(result.layout.shape) : Arg(result.dtype);
  }
  if (param.name == "shifts" && !node.Has("shifts")) return Dims{1};
  if (param.name == "pad" && !node.Has("pad")) return Dims{0, 1};
  if (NamesDims(param)) {
    Dims dims = node.Has("dim") ? node.Ints("dim") : node.Ints("dims");
    if (!param.required && param.name == "dims") dims.clear();  // One shift goes with no dims.
    if (dims.empty())
      return param.required && !param.accepts_none ? Scalar::Int(-1) : DefaultArg(param);
    return param.takes_list() ? Arg(dims) : Scalar::Int(dims[0]);
  }
  const std::optional<size_t> same = node.op->params.IndexOf(param.name);
  if (same && node.op->params[*same].kind == param.kind &&
      (node.args[*same] != Arg() || param.accepts_none)) {
    return node.args[*same];
  }
  const bool is_one = param.required && (TakesData(param) || param.kind == ParamKind::kSize);
  return is_one ? Scalar::Int(1) : DefaultArg(param);
}

std::optional<Call> CallLike(const Program& program, const Node& node, const Op& op) {
  const size_t wanted = std::count_if(op.params.begin(), op.params.end(), [](const Param& param) {
    return param.kind == ParamKind::kTensors || (param.required && TakesOperand(param));
  });
  const std::vector<Arg> operands = OperandsFor(program, node, wanted);
  if (wanted > 0 && node.AllOperands().empty()) return std::nullopt;
  Call call{&op};
  size_t next = 0;
  for (const Param& param : op.params) {
    Arg& arg = call.args.emplace_back();
    if (param.kind == ParamKind::kTensors) {
      arg = node.Has("tensors") ? node["tensors"] : ValueIds(2, node.AllOperands()[0]);
    } else if (param.required && TakesOperand(param)) {
      const bool is_missing = next >= operands.size();
      arg = is_missing && TakesData(param) ? Scalar::Int(2) : operands[next++ % operands.size()];
      if (!TakesData(param) && !std::holds_alternative<ValueId>(arg)) return std::nullopt;
    } else {
      arg = ArgumentFor(program, node, param);
      if (arg == Arg() && !param.accepts_none) return std::nullopt;
      if (param.takes_list() && param.name != "dim" && std::holds_alternative<Scalar>(arg)) {
        arg = Dims{std::get<Scalar>(arg).ToInt()};
      }
    }
  }
  return call;
}

bool HasFormOf(const Op& op, const Node& node) {
  switch (node.write) {
    case WriteMode::kInPlace:
      return op.Has(kInPlaceForm) && !op.Has(kAtenInPlace);
    case WriteMode::kOut:
      return op.Has(kOutForm) && op.results == std::ssize(node.out);
    case WriteMode::kNone:
      break;
  }
  return !op.Has(kOnlyInPlace);
}

// Gives the step new results, which take the place of its old ones.
void ReplaceResults(size_t step, size_t count, Draft& draft) {
  const ValueIds old = std::exchange(draft.steps[step].results, {});
  const bool returned = std::find_first_of(old.begin(), old.end(), draft.outputs.begin(),
                                           draft.outputs.end()) != old.end();
  ValueIds& results = draft.steps[step].results;
  while (results.size() < count) results.push_back(draft.NewValue());
  for (size_t i = 0; i < old.size(); ++i)
    draft.Rename(old[i], results[std::min(i, count - 1)], step + 1);
  if (returned) draft.outputs.insert(draft.outputs.end(), results.begin(), results.end());
}

}  // namespace

absl::Span<const Kind> Kinds() {
  static const auto* const kKinds = new std::vector<Kind>{
      {"writes", Writes, {WriteOp::kFill, WriteOp::kZero, E::kNeg, R::kCumsum}, 3},
      {"elementwise ops", IsOf<E>, {E::kNeg, E::kAbs, E::kSquare, E::kRelu}, 3},
      {"elementwise ops", IsOf<E>, {E::kAdd, E::kSub, E::kMul, E::kMaximum}, 3},
      {"float functions", IsFloatFunction, {E::kExp, E::kSin, E::kSqrt, E::kLog1p, E::kErf}, 4},
      {"reductions", IsOf<R>, {R::kSum, R::kAmax, R::kAmin, R::kProd, R::kVectorNorm}, 3},
      {"movement ops", IsOf<M>, {M::kFlip, M::kRoll, M::kCat, M::kConstantPad}, 3},
      {"constants", IsOf<C>, {C::kFull, C::kZeros, C::kOnes}, 2},
      {"views", [](const Node& node) { return node.aliases; }, {ViewOp::kAsStrided}, 1},
      {"any op",
       [](const Node& node) { return !node.aliases && !Writes(node); },
       {E::kNeg, R::kSum, M::kFlip, R::kCumsum, M::kCat},
       3},
  };
  return *kKinds;
}

std::vector<OpCode> ElderKin(OpCode op) {
  using P = MatmulOp;
  using V = ViewOp;
  static const auto* const kGroups = new std::vector<std::vector<OpCode>>{
      {R::kSum, R::kNansum, R::kMean, R::kNanmean},
      {R::kAmax, R::kAmin, R::kMax, R::kMin, R::kAminmax, R::kMaxDim, R::kMinDim},
      {R::kArgmax, R::kArgmin, R::kMaxDim, R::kMinDim},
      {R::kAll, R::kAny},
      {R::kVar, R::kStd, R::kVarMean, R::kStdMean},
      {R::kCumsum, R::kCumprod, R::kCummax, R::kCummin},
      {R::kSoftmax, R::kLogSoftmax, R::kLogsumexp},
      {R::kLayerNorm, R::kRmsNorm},
      {P::kMatmul, P::kMm, P::kBmm, P::kMv, P::kDot, P::kAddmm, P::kLinear},
      {E::kAdd, E::kSub},
      {E::kMaximum, E::kMinimum, E::kFmax, E::kFmin},
      {E::kEq, E::kNe, E::kLt, E::kLe, E::kGt, E::kGe},
      {E::kFloorDivide, E::kDiv},
      {E::kRemainder, E::kFmod},
      {E::kLeftShift, E::kRightShift},
      {E::kLogicalAnd, E::kLogicalOr, E::kLogicalXor},
      {E::kBitwiseAnd, E::kBitwiseOr, E::kBitwiseXor},
      {M::kCat, M::kStack},
      {M::kSort, M::kArgsort, M::kTopk},
      {M::kGather, M::kIndexSelect},
      {M::kScatterAdd, M::kIndexAdd},
      {M::kTril, M::kTriu},
      {C::kFull, C::kFullLike},
      {C::kZeros, C::kZerosLike},
      {C::kOnes, C::kOnesLike},
      {V::kClone, V::kContiguous, V::kFlatten, V::kReshape},
  };
  std::vector<OpCode> elders;
  for (const std::vector<OpCode>& group : *kGroups) {
    const auto own = std::find(group.begin(), group.end(), op);
    if (own != group.end()) elders.insert(elders.end(), group.begin(), own);
  }
  return elders;
}

std::optional<Program> Substitute(const Program& program, size_t step, OpCode op,
                                  Allocator& allocator) {
  const Node& node = program.nodes[step];
  if (node.aliases && (op != OpCode(ViewOp::kAsStrided) || node.results.size() != 1))
    return std::nullopt;
  // A dim that is given must not be lost, so the overloads that take one come first.
  for (const bool takes_dim : {node.Has("dim"), !node.Has("dim")}) {
    for (const Op* overload : AllOps()) {
      if (overload->code != op || overload->params.IndexOf("dim").has_value() != takes_dim)
        continue;
      std::optional<Call> call =
          HasFormOf(*overload, node) ? CallLike(program, node, *overload) : std::nullopt;
      if (!call) continue;
      Draft draft(program, allocator);
      static_cast<Call&>(draft.steps[step]) = *std::move(call);
      if (node.write == WriteMode::kNone) ReplaceResults(step, overload->results, draft);
      if (std::optional<Program> substituted = draft.Build()) return substituted;
    }
  }
  return std::nullopt;
}

}  // namespace stridewise::minimize
