#include "core/fuzz/generate/instantiate.h"

#include <algorithm>
#include <utility>

#include "core/fuzz/generate/contents.h"
#include "core/fuzz/generate/layouts.h"
#include "core/ops/promotion.h"
#include "core/program/builder.h"
#include "core/program/overlap.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

constexpr int kSolveAttempts = 4;
// A sum of more terms than this has a wide interval, unless it is exact.
constexpr int64_t kLongReduction = 32;

Dims Solved(const Solver& solver, const Shape& shape) {
  Dims sizes;
  for (const Dim size : shape) sizes.push_back(solver.RangeOf(size).low);
  return sizes;
}

// Settles every variable, so that no tensor is larger than the palette allows.
bool SolveSizes(Template& pattern, const Palette& palette, Random& random) {
  Solver& solver = pattern.solver;
  const Solver::Checkpoint unsolved = solver.Save();
  for (int attempt = 0; attempt < kSolveAttempts; ++attempt) {
    // Each attempt is more modest than the last.
    int long_sizes = (kSolveAttempts - attempt) / 2;
    const auto prefer = [&](Range range) {
      if (range.low == 0 && palette.least_size == 0 && random.Percent(20)) return range.low;
      const bool is_long = long_sizes > 0 && range.high >= palette.long_size && random.Percent(40);
      long_sizes -= is_long ? 1 : 0;
      const int64_t size = is_long ? palette.long_size : random.Pick(palette.sizes);
      return size >= range.low ? size : range.low + random.Between(0, 2);
    };
    const auto small_enough = [&](const TensorType& type) {
      int64_t count = 1;
      for (const Dim size : type.shape) {
        const int64_t factor = std::max<int64_t>(solver.RangeOf(size).low, 1);
        if (factor > palette.max_elements / count) return false;
        count *= factor;
      }
      return true;
    };
    if (solver.Solve(prefer) &&
        std::all_of(pattern.types.begin(), pattern.types.end(), small_enough)) {
      return true;
    }
    solver.Restore(unsolved);
  }
  return false;
}

bool HasLongReduction(const Template& solved) {
  return std::any_of(solved.nodes.begin(), solved.nodes.end(), [&](const TemplateNode& node) {
    const bool reduces = std::holds_alternative<ReductionOp>(node.call.op->code);
    if (!reduces && !std::holds_alternative<MatmulOp>(node.call.op->code)) return false;
    const Dims shape = Solved(solved.solver, solved[node.call.AllOperands().back()].shape);
    return ElementCount(shape) > kLongReduction;
  });
}

// PyTorch's slice_scatter and select_scatter write into a copy that has the strides of `input`.
bool WritesThroughInputStrides(const Op& op) {
  return op.Has(kOnlyInPlace) || op.code == OpCode(MovementOp::kSliceScatter) ||
         op.code == OpCode(MovementOp::kSelectScatter);
}

// Builds the program of a template whose sizes are solved.
class Instantiator {
 public:
  Instantiator(const Template& solved, const Palette& palette, Random& random)
      : pattern_(solved),
        palette_(palette),
        random_(random),
        values_(solved.types.size()),
        exact_(HasLongReduction(solved)) {}

  absl::StatusOr<Program> Build() && {
    for (const TemplateInput& input : pattern_.inputs) {
      const TensorType& type = pattern_[input.value];
      ASSIGN_OR_RETURN(ValueOf(input.value),
                       AddInput(type.dtype, Solved(pattern_.solver, type.shape), input.need,
                                input.taste, input.need.kind != Need::Kind::kDistinctIndices));
    }
    for (const TemplateNode& node : pattern_.nodes) RETURN_IF_ERROR(AddNode(node));
    ValueIds outputs;
    for (const ValueId id : pattern_.outputs) outputs.push_back(ValueOf(id));
    // What a write did to the rest of its storage shows only in the tensor that owns it.
    for (const int storage : written_) {
      const ValueId owner = OwnerOf(storage);
      const bool listed = std::find(outputs.begin(), outputs.end(), owner) != outputs.end();
      if (!listed && random_.Percent(50)) outputs.push_back(owner);
    }
    return std::move(builder_).Finish(std::move(outputs));
  }

 private:
  ValueId& ValueOf(ValueId in_pattern) { return values_[static_cast<size_t>(in_pattern)]; }

  ValueId OwnerOf(int storage) const {
    const std::vector<Value>& values = builder_.program().values;
    const auto owns = [&](const Value& value) { return value.storage == storage; };
    return static_cast<ValueId>(std::find_if(values.begin(), values.end(), owns) - values.begin());
  }

  absl::StatusOr<ValueId> AddInput(DType dtype, const Dims& shape, Need need, Taste taste,
                                   bool may_overlap) {
    InputSpec spec{absl::StrCat("x", builder_.program().inputs.size()), dtype};
    spec.layout = random_.Percent(palette_.strided) ? DrawStridedLayout(shape, may_overlap, random_)
                                                    : ContiguousLayout(shape);
    need.bound = pattern_.solver.RangeOf(need.bound).low;
    taste.exact = taste.exact || exact_;
    ASSIGN_OR_RETURN(spec.contents,
                     DrawContents(dtype, spec.layout, need, taste, palette_.values, random_));
    return builder_.AddInput(std::move(spec));
  }

  absl::StatusOr<ValueId> Apply(absl::string_view name, absl::Span<const Arg> args,
                                absl::Span<const NamedArg> named = {}) {
    ASSIGN_OR_RETURN(const ValueIds results, builder_.Apply(name, args, named));
    return results[0];
  }

  // Replaces `operand` by the result of an op on it.
  absl::Status Wrap(absl::string_view name, ValueId& operand, std::vector<Arg> more = {}) {
    more.insert(more.begin(), operand);
    ASSIGN_OR_RETURN(operand, Apply(name, more));
    return absl::OkStatus();
  }

  absl::Status Guard(const Need& need, ValueId& operand) {
    const DType dtype = builder_[operand].dtype;
    if (need.kind == Need::Kind::kCastable) {
      RETURN_IF_ERROR(Wrap("nan_to_num", operand));
      return Wrap("clamp", operand, {Scalar::Int(0), Scalar::Int(100)});
    }
    if (need.kind == Need::Kind::kIndices) {
      const int64_t bound = pattern_.solver.RangeOf(need.bound).low;
      return Wrap("remainder", operand, {Scalar::Int(std::max<int64_t>(bound, 1))});
    }
    if (dtype == DType::kBool) return Wrap("ones_like", operand);
    return Wrap("clamp", operand, {Scalar::Int(1), Scalar::Int(100)});
  }

  // Replaces `operand` by a copy that is row-major from offset 0, here and in PyTorch.
  absl::Status MakePlain(ValueId& operand) {
    const Value value = builder_[operand];
    ASSIGN_OR_RETURN(const ValueId plain,
                     Apply("zeros", {value.layout.shape}, {{"dtype", value.dtype}}));
    ASSIGN_OR_RETURN(operand, Apply("copy_", {plain, operand}));
    return absl::OkStatus();
  }

  Call Concrete(const TemplateNode& node) {
    Call call = node.call;
    for (Arg& arg : call.args) {
      if (auto* id = std::get_if<ValueId>(&arg)) *id = ValueOf(*id);
      if (auto* ids = std::get_if<ValueIds>(&arg)) {
        for (ValueId& id : *ids) id = ValueOf(id);
      }
    }
    for (const auto& [param, shape] : node.open) {
      Dims sizes = Solved(pattern_.solver, shape);
      call.args[param] = call.op->params[param].takes_list() ? Arg(sizes) : Scalar::Int(sizes[0]);
    }
    return call;
  }

  absl::Status AddNode(const TemplateNode& node) {
    Call call = Concrete(node);
    for (const auto& [param, need] : node.guards) {
      RETURN_IF_ERROR(Guard(need, std::get<ValueId>(call.args[param])));
    }
    if (WritesThroughInputStrides(*call.op)) {
      auto& input = std::get<ValueId>(call.args[0]);
      if (MayOverlapItself(builder_[input].layout)) RETURN_IF_ERROR(Wrap("clone", input));
    }
    ValueIds results;
    if (DependsOnLayout(*call.op)) {
      ASSIGN_OR_RETURN(results, AddLayoutDependent(std::move(call)));
    } else if (node.in_place && CanWriteInPlace(node, call)) {
      ASSIGN_OR_RETURN(results, AddInPlace(std::move(call)));
    } else if (call.op->Has(kOutForm) && random_.Percent(palette_.writes / 4)) {
      ASSIGN_OR_RETURN(results, AddWithOut(node, std::move(call)));
    } else {
      ASSIGN_OR_RETURN(results, builder_.Add({std::move(call)}));
    }
    for (size_t i = 0; i < node.results.size(); ++i) {
      const DType dtype = pattern_[node.results[i]].dtype;
      if (builder_[results[i]].dtype != dtype) RETURN_IF_ERROR(Wrap("to", results[i], {dtype}));
      ValueOf(node.results[i]) = results[i];
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ValueIds> AddLayoutDependent(Call call) {
    auto& operand = std::get<ValueId>(call.args[0]);
    if (!certainty_.IsCertain(builder_.program(), operand)) RETURN_IF_ERROR(MakePlain(operand));
    absl::StatusOr<ValueIds> results = builder_.Add({call});
    if (results.ok()) return results;
    if (call.op->code != OpCode(ViewOp::kAsStrided)) {
      const bool copies = !IsContiguous(builder_[operand].layout);
      RETURN_IF_ERROR(copies ? Wrap("contiguous", operand) : MakePlain(operand));
      return builder_.Add({std::move(call)});
    }
    // Shortens the strides until the view stays within its storage.
    call.args[*call.op->params.IndexOf("storage_offset")] = Scalar::Int(0);
    auto& strides = std::get<Dims>(call.args[*call.op->params.IndexOf("stride")]);
    for (;;) {
      results = builder_.Add({call});
      const auto longest = std::max_element(strides.begin(), strides.end());
      if (results.ok() || longest == strides.end() || *longest == 0) return results;
      *longest /= 2;
    }
  }

  // Whether PyTorch stores the node's first result into a tensor of `dtype` without changing how
  // it is computed, and casting it back is specified.
  bool CanStoreAs(const TemplateNode& node, DType dtype) const {
    Typing typing(node.call, pattern_.types);
    typing.target = dtype;
    const DType result = pattern_[node.results[0]].dtype;
    if (!node.call.op->dtype_rule(typing).ok() || !typing.in_torch) return false;
    if (typing.result(0) != result) return false;
    if (dtype == result) return true;
    return typing.casts_to_target && CanCast(result, dtype) &&
           (result == DType::kBool || CanCast(dtype, result));
  }

  bool CanWriteInPlace(const TemplateNode& node, const Call& call) const {
    if (call.op->Has(kOnlyInPlace)) return true;
    const Value& target = builder_[call.Operand("input")];
    return !MayOverlapItself(target.layout) && CanStoreAs(node, target.dtype) &&
           target.layout.shape == Solved(pattern_.solver, pattern_[node.results[0]].shape);
  }

  absl::StatusOr<ValueIds> AddInPlace(Call call) {
    const ValueId target = call.Operand("input");
    const bool elementwise = std::holds_alternative<ElementwiseOp>(call.op->code);
    for (size_t i = 1; i < call.args.size(); ++i) {
      auto* source = std::get_if<ValueId>(&call.args[i]);
      if (source == nullptr || (elementwise && *source == target)) continue;
      if (SpansMeet(builder_[*source], builder_[target])) RETURN_IF_ERROR(Wrap("clone", *source));
    }
    written_.push_back(builder_[target].storage);
    return builder_.Add({std::move(call), true});
  }

  // Each result goes into a new input, which is strided, or empty and so resized.
  absl::StatusOr<ValueIds> AddWithOut(const TemplateNode& node, Call call) {
    const DType result = pattern_[node.results[0]].dtype;
    const DType other = random_.Pick(palette_.dtypes);
    if (!CanStoreAs(node, result)) return builder_.Add({std::move(call)});
    const bool casts = node.results.size() == 1 && CanStoreAs(node, other);
    ValueIds out;
    for (const ValueId id : node.results) {
      const Dims shape =
          random_.Percent(15) ? Dims{0} : Solved(pattern_.solver, pattern_[id].shape);
      ASSIGN_OR_RETURN(out.emplace_back(),
                       AddInput(casts ? other : pattern_[id].dtype, shape, {}, {}, false));
    }
    return builder_.Add({std::move(call), false, std::move(out)});
  }

  const Template& pattern_;
  const Palette& palette_;
  Random& random_;
  ProgramBuilder builder_;
  LayoutCertainty certainty_;
  std::vector<ValueId> values_;  // The program's value for each of the template's.
  std::vector<int> written_;     // Storages.
  bool exact_;
};

}  // namespace

absl::StatusOr<Program> Instantiate(Template& pattern, const Palette& palette, Random& random) {
  const Solver::Checkpoint unsolved = pattern.solver.Save();
  if (!SolveSizes(pattern, palette, random))
    return Invalid("no sizes within the limits were found");
  absl::StatusOr<Program> program = Instantiator(pattern, palette, random).Build();
  pattern.solver.Restore(unsolved);
  return program;
}

}  // namespace stridewise
