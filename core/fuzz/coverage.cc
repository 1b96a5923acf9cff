#include "core/fuzz/coverage.h"

#include <algorithm>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/strip.h"
#include "core/ops/op.h"
#include "core/ops/rules.h"

namespace stridewise {
namespace {

// The operands of a probing call.
constexpr ValueId kProbeData{0};
constexpr ValueId kProbeMask{1};
constexpr ValueId kProbeIndex{2};

// An argument that a dtype rule takes, whatever a shape rule would make of it.
Arg ProbeArg(const Param& param, DType result) {
  if (!param.required && param.kind != ParamKind::kDType &&
      param.kind != ParamKind::kTensorOrNumber) {
    return DefaultArg(param);
  }
  switch (param.kind) {
    case ParamKind::kTensor:
    case ParamKind::kTensorOrNumber:
      return kProbeData;
    case ParamKind::kTensors:
      return ValueIds{kProbeData};
    case ParamKind::kMask:
      return kProbeMask;
    case ParamKind::kIndex:
      return kProbeIndex;
    case ParamKind::kDType:
      return result;
    case ParamKind::kFlag:
      return Scalar::Bool(false);
    case ParamKind::kWord:
      return std::string(param.words[0]);
    default:
      return Scalar::Int(1);
  }
}

// Whether the op runs on data of `dtype`, or gives it if it takes no data.
bool RunsOn(const Op& op, DType dtype) {
  const Shape shape = {Dim(2), Dim(2)};
  const Quantization quantization = IsQuantized(dtype) ? Quantization{1, 0} : Quantization();
  const TensorType types[] = {
      {dtype, shape, quantization}, {DType::kBool, shape}, {DType::kI64, shape}};
  return absl::c_any_of(std::array{dtype, DType::kQU8}, [&](DType result) {
    Call call{&op};
    for (const Param& param : op.params) call.args.push_back(ProbeArg(param, result));
    Typing typing(call, types);
    return op.dtype_rule(typing).ok() && typing.in_torch;
  });
}

bool IsCalled(const Op& op, absl::string_view name) {
  return name == FamilyName(op) ||
         absl::c_linear_search(FindOps(absl::StripSuffix(name, "_")), &op);
}

bool IsWanted(const Op& op, const GeneratorOptions& options) {
  const auto names_it = [&](const std::string& name) { return IsCalled(op, name); };
  if (!options.ops.empty() && absl::c_none_of(options.ops, names_it)) return false;
  return absl::c_none_of(options.op_weights, [&](const auto& weight) {
    return weight.second == 0 && names_it(weight.first);
  });
}

bool IsWanted(DType dtype, const GeneratorOptions& options) {
  if (!options.dtypes.empty() && !absl::c_linear_search(options.dtypes, dtype)) return false;
  const auto weight = options.dtype_weights.find(dtype);
  return options.support.dtypes.Has(dtype) &&
         (weight == options.dtype_weights.end() || weight->second > 0);
}

bool IsSupported(const Op& op, DType dtype, const Support& support) {
  if (op.Has(kOnlyInPlace) && !support.writes) return false;
  return absl::c_any_of(support.WaysToRun(op),
                        [&](const OpSupport& way) { return way.dtypes.Has(dtype); });
}

}  // namespace

void Coverage::Add(const Program& program) {
  for (const Node& node : program.nodes) {
    ValueIds data = DataOperands(node);
    if (data.empty()) data = node.results;
    absl::InlinedVector<std::tuple<const Op*, DType, LayoutKind>, 4> cells;
    for (const ValueId id : data) {
      const std::tuple cell(node.op, program[id].dtype, KindOf(program[id].layout));
      if (absl::c_linear_search(cells, cell)) continue;
      cells.push_back(cell);
      ++counts_[cell];
    }
  }
}

std::map<CoverageCell, int64_t> Coverage::Counts() const {
  std::map<CoverageCell, int64_t> by_name;
  for (const auto& [cell, count] : counts_) {
    const auto& [op, dtype, layout] = cell;
    by_name[{op->name, dtype, layout}] += count;
  }
  return by_name;
}

std::vector<std::pair<std::string, DType>> ReachableCells(const GeneratorOptions& options) {
  std::vector<std::pair<std::string, DType>> cells;
  std::set<std::pair<std::string, DType>> listed;
  for (const Op* op : AllOps()) {
    if (!IsWanted(*op, options)) continue;
    for (const DTypeInfo& info : kDTypes) {
      const bool reachable = IsWanted(info.dtype, options) &&
                             IsSupported(*op, info.dtype, options.support) &&
                             RunsOn(*op, info.dtype);
      if (reachable && listed.emplace(op->name, info.dtype).second) {
        cells.emplace_back(op->name, info.dtype);
      }
    }
  }
  return cells;
}

bool HasLayouts(absl::string_view op) {
  return absl::c_any_of(FindOps(op), [](const Op* overload) {
    const ParamKind first = overload->params[0].kind;
    return first == ParamKind::kTensor || !std::holds_alternative<CreationOp>(overload->code);
  });
}

}  // namespace stridewise
