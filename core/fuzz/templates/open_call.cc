#include "core/fuzz/templates/open_call.h"

#include <array>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/ops/op.h"
#include "core/status/macros.h"

namespace stridewise::templates {
namespace {

// The shape rules read these as numbers, and OpenPositions makes up for that.
constexpr std::array<absl::string_view, 4> kPositionParams = {"start", "end", "index", "pad"};
// These decide no shape.
constexpr std::array<absl::string_view, 5> kValueParams = {"shifts", "stride", "storage_offset",
                                                           "diagonal", "decimals"};

// Turns a call with open positions into one without, on an operand from which they are cut off:
// x[a:b] has the shape of y[:], if y has b - a rows.
class OpenPositions {
 public:
  OpenPositions(OpenCall& call, Demands& demands)
      : open_(call), call_(call.bound.call), demands_(demands), ledger_(demands.ledger()) {}

  bool any() const {
    return absl::c_any_of(open_.open, [&](const OpenSizes& open) {
      const Param& param = call_.op->params[open.param];
      return param.kind != ParamKind::kSize && absl::c_linear_search(kPositionParams, param.name);
    });
  }

  void CloseRange() {
    const Dim end = Compute(Operation::kDifference, Take("end", Scalar::Int(0))[0],
                            Take("start", Scalar::Int(0))[0]);
    open_.open.push_back({*call_.op->params.IndexOf("end"), {end}});
  }

  // A call that its rule will refuse is left alone.
  void Close(Shape& shape) {
    if (call_.Has("pad")) return ClosePad(shape);
    const absl::StatusOr<int> dim = CheckDim(call_.Int("dim"), static_cast<int>(shape.size()));
    if (!dim.ok() || shape.empty()) return;
    Dim& size = shape[*dim];
    if (call_.Has("index")) {
      const Dim index = FromStart(Take("index", Scalar::Int(0))[0], size);
      demands_.Need(Comparison::kAtMost, 0, index);
      demands_.Need(Comparison::kAtMost, Compute(Operation::kSum, index, 1), size);
    } else if (call_.Has("length")) {
      const Dim start = FromStart(Take("start", Scalar::Int(0))[0], size);
      demands_.Need(Comparison::kAtMost, 0, start);
      size = Compute(Operation::kDifference, size, start);
    } else {
      const Dim start = Bound("start", 0, size);
      size = Compute(Operation::kMax,
                     Compute(Operation::kDifference, Bound("end", size, size), start), 0);
    }
  }

 private:
  Dim Compute(Operation operation, Dim a, Dim b) { return ledger_.Compute(operation, a, b); }

  // The argument, in whose place `neutral` is left.
  Shape Take(absl::string_view name, Arg neutral) {
    const size_t param = *call_.op->params.IndexOf(name);
    Shape sizes = Relation(call_, {}, ledger_.solver(), open_.open).Sizes(name);
    std::erase_if(open_.open, [&](const OpenSizes& open) { return open.param == param; });
    call_.args[param] = std::move(neutral);
    return sizes;
  }

  Dim FromStart(Dim index, Dim size) {
    const bool from_end = demands_.Test(Comparison::kAtMost, index, -1);
    return from_end ? Compute(Operation::kSum, size, index) : index;
  }

  Dim Bound(absl::string_view name, Dim otherwise, Dim size) {
    if (!call_.Has(name)) return otherwise;
    const Dim index = FromStart(Take(name, Arg())[0], size);
    return Compute(Operation::kMax, Compute(Operation::kMin, index, size), 0);
  }

  void ClosePad(Shape& shape) {
    const Shape pad = Take("pad", Dims(call_.Ints("pad").size(), 0));
    for (size_t i = 0; i + 1 < pad.size() && i / 2 < shape.size(); i += 2) {
      Dim& size = shape[shape.size() - 1 - (i / 2)];
      const Dim before = Compute(Operation::kMin, pad[i], 0);
      const Dim cut = Compute(Operation::kSum, before, Compute(Operation::kMin, pad[i + 1], 0));
      demands_.Need(Comparison::kAtMost, 0, Compute(Operation::kSum, size, cut));
      size = Compute(Operation::kSum, Compute(Operation::kSum, size, pad[i]), pad[i + 1]);
    }
  }

  OpenCall& open_;
  Call& call_;
  Demands& demands_;
  Ledger& ledger_;
};

// A result has the shape of what it is written into, unless that is an `out=` which is resized.
absl::Status FitTarget(const Shape& result, const Shape& target, bool may_resize,
                       Demands& demands) {
  if (result.size() != target.size()) {
    if (may_resize) return absl::OkStatus();
    return Invalid("a ", result.size(), "-d result cannot be stored in a ", target.size(),
                   "-d tensor");
  }
  if (may_resize && absl::c_linear_search(target, Dim(0))) return absl::OkStatus();
  for (size_t d = 0; d < result.size(); ++d) {
    if (may_resize && target[d].is_constant() && result[d].is_constant()) continue;
    demands.Need(Comparison::kEqual, result[d], target[d]);
  }
  return absl::OkStatus();
}

// A scatter has one right answer only if no two indices need be alike.
void LeaveRoomForDistinctIndices(const Typing& typing, Demands& demands) {
  const Call& call = typing.call();
  if (call.op->domain != Domain::kDistinct || call.Flag("accumulate")) return;
  const TensorType& input = typing["input"];
  const auto need_room = [&](Dim indices, Dim places) {
    if (indices.is_constant() && places.is_constant()) return;
    demands.Need(Comparison::kAtMost, indices, places);
  };
  if (call.Has("indices")) {
    // Where one subscript's elements differ, so do the places.
    const ValueIds& subscripts = call.Operands("indices");
    for (size_t k = 0; k < subscripts.size(); ++k) {
      const TensorType& index = typing[subscripts[k]];
      if (index.rank() == 1) return need_room(index.shape[0], input.shape[IndexedDims(call)[k]]);
    }
    return;
  }
  const TensorType& index = typing["index"];
  if (input.rank() == 0 || index.rank() == 0) return;
  const int axis = WrapDim(call.Int("dim"), input.rank());
  need_room(index.shape[index.rank() == 1 ? 0 : axis], input.shape[axis]);
}

}  // namespace

bool StaysOpen(const Param& param) {
  return param.kind == ParamKind::kSize || param.kind == ParamKind::kSizes ||
         absl::c_linear_search(kPositionParams, param.name) ||
         absl::c_linear_search(kValueParams, param.name);
}

absl::StatusOr<std::vector<TensorType>> ApplyRules(OpenCall open, std::vector<TensorType>& types,
                                                   Demands& demands) {
  Call& call = open.bound.call;
  const Op& op = *call.op;
  demands.set_subject(op.name);
  const bool writes_input = open.bound.in_place && !std::holds_alternative<ViewOp>(op.code);
  if (writes_input && !call.IsTensor("input")) {
    return Invalid("'input' must be a tensor to be changed in place");
  }
  const ValueIds targets = writes_input ? ValueIds{call.Operand("input")} : open.bound.out;
  if (!targets.empty() && std::ssize(targets) != op.results) {
    return Invalid("'out' must hold ", op.results, " tensors, not ", targets.size());
  }

  std::optional<Shape> whole;  // What a scatter gives back, though its rule saw less.
  if (OpenPositions positions(open, demands); positions.any() && call.IsTensor("input")) {
    TensorType part = types[static_cast<size_t>(call.Operand("input"))];
    if (call.Has("src")) whole = part.shape;
    positions.Close(part.shape);
    call.args[0] = static_cast<ValueId>(types.size());
    types.push_back(std::move(part));
  } else if (positions.any()) {
    positions.CloseRange();
  }

  Typing typing(call, types);
  if (!targets.empty()) typing.target = typing[targets[0]].dtype;
  RETURN_IF_ERROR(op.dtype_rule(typing));
  if (open.divisor && !IsFloat(typing.operand))
    demands.Need(Comparison::kUnequal, *open.divisor, 0);
  Relation relation(call, types, demands.ledger().solver(), open.open);
  RETURN_IF_ERROR(demands.RunRule(relation));
  LeaveRoomForDistinctIndices(typing, demands);

  std::vector<TensorType> results;
  for (size_t i = 0; i < relation.results.size(); ++i) {
    results.push_back(
        {typing.result(i), whole.value_or(relation.results[i]), typing.result_quantization(i)});
    if (targets.empty()) continue;
    const TensorType& target = typing[targets[i]];
    RETURN_IF_ERROR(FitTarget(results[i].shape, target.shape, !writes_input, demands));
    results[i] = {target.dtype, results[i].shape, target.quantization};
  }
  return results;
}

}  // namespace stridewise::templates
