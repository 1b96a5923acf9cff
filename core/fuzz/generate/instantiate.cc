#include "core/fuzz/generate/instantiate.h"

#include <algorithm>
#include <utility>

#include "core/fuzz/generate/calls.h"
#include "core/fuzz/generate/hazards.h"
#include "core/fuzz/generate/no_ops.h"
#include "core/fuzz/generate/sizes.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

// Builds the program of a template whose sizes are solved.
class Instantiator {
 public:
  Instantiator(Template& solved, const Setting& setting, InputSet set, bool lenient)
      : pattern_(solved),
        setting_(setting),
        random_(setting.random),
        assembly_(setting, lenient),
        inputs_(assembly_, set, HasLongSum(solved)),
        values_(solved.types.size()),
        no_ops_(setting.palette.no_ops) {}

  absl::StatusOr<std::optional<Program>> Build() && {
    if (!AddNodes() || !FillRoom() || !inputs_.status().ok()) {
      if (absl::IsResourceExhausted(inputs_.status())) return inputs_.status();
      return std::nullopt;
    }
    AddOddOutputs();
    return std::move(assembly_).Finish();
  }

 private:
  std::optional<ValueId>& ValueOf(ValueId id) { return values_[static_cast<size_t>(id)]; }

  // Replaces a value of the template by that of the program. One that is not there yet is an input.
  bool Resolve(ValueId& id) {
    std::optional<ValueId>& value = ValueOf(id);
    if (!value) {
      const TensorType& type = pattern_[id];
      Demands& demands = pattern_.DemandsOn(id);
      demands.need.bound = pattern_.solver.RangeOf(demands.need.bound).low;
      value = inputs_.Add(type.dtype, SolvedSizes(pattern_.solver, type.shape), type.quantization,
                          demands);
    }
    id = value.value_or(id);
    return value.has_value();
  }

  bool AddNodes() {
    const std::optional<Hazard> hazard = setting_.palette.hazard;
    std::vector<TemplateNode>& nodes = pattern_.nodes;
    // The hazard comes when this many nodes are left, so that they may read what it wrote.
    const size_t hazard_at =
        hazard && !nodes.empty() && random_.Percent(50) ? random_.Below(nodes.size()) : 0;
    for (; !nodes.empty() && assembly_.room() > 0; nodes.pop_back()) {
      if (!AddNode(nodes.back(), nodes.size())) {
        if (assembly_.room() > 0) return false;
        for (const ValueId id : assembly_.program().nodes.back().results) assembly_.Return(id);
        for (const ValueId id : operands_) assembly_.Return(id);
      } else if (hazard_at > 0 && hazard_at == nodes.size() - 1) {
        AddHazard(*hazard, assembly_, inputs_);
      }
    }
    ReturnOutputs();
    if (hazard && hazard_at == 0) AddHazard(*hazard, assembly_, inputs_);
    return !assembly_.outputs().empty();
  }

  // `left` counts the nodes that are yet to be added, with this one.
  bool AddNode(TemplateNode& node, size_t left) {
    Call& call = node.call;
    absl::InlinedVector<ValueId*, 4> operands;
    for (Arg& arg : call.args) {
      if (auto* id = std::get_if<ValueId>(&arg)) {
        operands.push_back(id);
      } else if (auto* ids = std::get_if<ValueIds>(&arg)) {
        for (ValueId& each : *ids) operands.push_back(&each);
      }
    }
    operands_.clear();
    for (ValueId* id : operands) {
      if (!Resolve(*id)) return false;
      operands_.push_back(*id);
    }
    for (const auto& [param, shape] : node.open) {
      Dims sizes = SolvedSizes(pattern_.solver, shape);
      call.args[param] = call.op->params[param].takes_list() ? Arg(sizes) : Scalar::Int(sizes[0]);
    }
    // Each no-op is as likely here as at any later node, or at the end.
    if (no_ops_ > 0 && !operands.empty() && assembly_.room() > 1 &&
        random_.Between(0, static_cast<int64_t>(left)) < no_ops_) {
      --no_ops_;
      ValueId& operand = *random_.Pick(operands);
      operand = AddNoOp(assembly_, operand).value_or(operand);
    }
    const std::optional<ValueIds> results = AddCall(node, pattern_, assembly_, inputs_);
    if (!results || results->size() != node.results.size()) return false;
    for (size_t i = 0; i < results->size(); ++i) ValueOf(node.results[i]) = (*results)[i];
    return true;
  }

  // Where nodes gave way, what they would have read stands in for their results.
  void ReturnOutputs() {
    if (setting_.palette.grown_ops == 0) {
      ValueId input = pattern_.outputs[0];
      if (!Resolve(input)) return;
      // Unless it is to be written, a no-op of it is returned in its place.
      if (!setting_.palette.hazard) input = AddNoOp(assembly_, input).value_or(input);
      return assembly_.Return(input);
    }
    for (const ValueId id : pattern_.outputs) {
      if (ValueOf(id)) assembly_.Return(*ValueOf(id));
    }
    for (const TemplateNode& node : pattern_.nodes) {
      for (const ValueId id : node.call.AllOperands()) {
        if (ValueOf(id)) assembly_.Return(*ValueOf(id));
      }
    }
  }

  // Takes the program to its length, by no-ops of its outputs and inputs.
  bool FillRoom() {
    const Program& program = assembly_.program();
    while (assembly_.room() > 0) {
      const bool of_input = !program.inputs.empty() && random_.Percent(40);
      const ValueId operand =
          of_input ? random_.Pick(program.inputs).value : random_.Pick(assembly_.outputs());
      const std::optional<ValueId> result = AddNoOp(assembly_, Readable(operand));
      if (!result) return false;
      assembly_.Return(*result);
    }
    return true;
  }

  // The indices of a topk can only be returned, so its values stand in for them.
  ValueId Readable(ValueId id) const {
    for (const Node& node : assembly_.program().nodes) {
      if (!CanFeedOps(*node.op, 1) && assembly_[node.results[1]].storage == assembly_[id].storage) {
        return node.results[0];
      }
    }
    return id;
  }

  // A value that is also read, an input as it is, or one tensor twice.
  void AddOddOutputs() {
    const Program& program = assembly_.program();
    if (random_.Percent(8)) {
      const Node& node = random_.Pick(program.nodes);
      if (!node.results.empty()) assembly_.Return(node.results[0]);
    }
    // These are about aliasing, which a target without writes has no notion of.
    if (!setting_.menu.options.support.writes) return;
    if (!program.inputs.empty() && random_.Percent(3)) {
      assembly_.Return(random_.Pick(program.inputs).value);
    }
    if (random_.Percent(1)) assembly_.ReturnAgain(random_.Pick(assembly_.outputs()));
  }

  Template& pattern_;
  const Setting& setting_;
  Random& random_;
  Assembly assembly_;
  InputMaker inputs_;
  absl::InlinedVector<std::optional<ValueId>, 32> values_;  // For each of the template's.
  absl::InlinedVector<ValueId, 4> operands_;                // Of the node at hand.
  int no_ops_;                                              // Yet to be placed.
};

}  // namespace

absl::StatusOr<std::optional<Program>> Instantiate(Template& pattern, const Setting& setting,
                                                   InputSet set, bool lenient) {
  if (!SolveSizes(pattern, setting)) return std::nullopt;
  return Instantiator(pattern, setting, set, lenient).Build();
}

}  // namespace stridewise
