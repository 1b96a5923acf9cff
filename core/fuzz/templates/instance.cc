#include "core/fuzz/templates/instance.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/fuzz/generate/layouts.h"
#include "core/fuzz/generate/needs.h"
#include "core/ops/op.h"
#include "core/program/text/evaluator.h"
#include "core/program/text/input_call.h"
#include "core/status/macros.h"

namespace stridewise::templates {
namespace {

// Rows that are contiguous, and are placed as the elements of any other layout are.
Layout DrawRowLayout(const Dims& shape, bool may_overlap, Random& random) {
  const int64_t pitch = std::max<int64_t>(shape.back(), 1) + random.OneOf({0, 0, 1, 3, 8});
  Layout layout = DrawStridedLayout({shape.begin(), shape.end() - 1}, may_overlap, random);
  for (int64_t& stride : layout.strides) stride *= pitch;
  layout.shape = shape;
  layout.strides.push_back(1);
  return layout;
}

// Whether the node's result is specified only if no two elements of this operand lie in one place.
bool NeedsDistinctPlaces(const Node& node, ValueId operand) {
  if (node.op->domain == Domain::kDistinct) {
    if (!node.Has("indices")) return operand == node.Operand("index");
    return !node.Flag("accumulate") && absl::c_linear_search(node.Operands("indices"), operand);
  }
  return WritesThroughInputStrides(*node.op) && operand == node.Operand("input");
}

class InstanceTracer : public text::Tracer {
 public:
  InstanceTracer(const Script& script, Choices wishes, absl::FunctionRef<int64_t()> new_strides)
      : Tracer(script.source, script.parse_options),
        kinds_(script.options.support.layouts),
        choices_(std::move(wishes)),
        new_strides_(new_strides) {}

  Choices& choices() { return choices_; }

  absl::StatusOr<text::Object> OpenSize(const text::Object& low, const text::Object& high,
                                        int64_t multiple) override {
    ASSIGN_OR_RETURN(const int64_t size, Recall(Site::Kind::kDim));
    if (size >= AsIndex(low) && size <= AsIndex(high) && size % multiple == 0) {
      return text::IntObject(size);
    }
    return Invalid("dim: ", size, " is out of its range");
  }

  absl::StatusOr<size_t> Choose(size_t count) override {
    ASSIGN_OR_RETURN(const int64_t alternative, Recall(Site::Kind::kOneOf));
    return std::min<size_t>(alternative, count - 1);
  }

  absl::StatusOr<ValueId> AddInput(const text::InputArguments& given, std::string name) override {
    text::InputArguments closed = given;
    closed.open_strides = text::OpenStrides::kNone;
    closed.data = closed.storage = text::None();
    ASSIGN_OR_RETURN(InputSpec outline, DeclaredSpec(*this, closed));
    Layout& layout = outline.layout;
    bool drawn = false;
    if (given.open_strides != text::OpenStrides::kNone) {
      drawn = DrawLayout(given, layout);
      ASSIGN_OR_RETURN(closed.strides, MakeTuple(layout.strides));
      closed.offset = text::IntObject(layout.offset);
    }
    input_elements_ += Span(layout);
    if (input_elements_ > kMaxInputElements) {
      return Invalid("input: the limit for all inputs together is ", kMaxInputElements,
                     " elements");
    }
    closed.data = given.data;
    closed.storage = given.storage;
    ASSIGN_OR_RETURN(const ValueId input, Tracer::AddInput(closed, std::move(name)));
    any_drawn_ = any_drawn_ || drawn;
    if (drawn && MayOverlapItself(layout)) overlapping_.insert(builder()[input].storage);
    return input;
  }

 private:
  // A choice is missing where a condition on strides went another way than the sketch guessed.
  absl::StatusOr<int64_t> Recall(Site::Kind kind) {
    const auto found = choices_.find(sites_.Next(position(), kind));
    if (found != choices_.end()) return found->second;
    return absl::FailedPreconditionError("this choice depends on strides that were not drawn");
  }

  // Tells whether it changed the contiguous `layout`.
  bool DrawLayout(const text::InputArguments& given, Layout& layout) {
    const auto [entry, is_new] =
        choices_.try_emplace(sites_.Next(position(), Site::Kind::kStrides));
    if (is_new) entry->second = new_strides_();
    if (entry->second == 0) return false;
    Random random(entry->second);
    const bool may_overlap = entry->second % 2 == 1 && !IsGiven(given.data);
    const int64_t offset = layout.offset;
    layout = given.open_strides == text::OpenStrides::kAny || layout.rank() == 0
                 ? DrawInputLayout(layout.shape, may_overlap, kinds_, random)
                 : DrawRowLayout(layout.shape, may_overlap, random);
    if (IsGiven(given.offset)) layout.offset = offset;
    return true;
  }

  absl::StatusOr<Traced> AddCall(absl::string_view name, absl::Span<const Arg> positional,
                                 absl::Span<const NamedArg> named) override {
    ASSIGN_OR_RETURN(Traced traced, Tracer::AddCall(name, positional, named));
    if (any_drawn_) RETURN_IF_ERROR(CheckSpecified(builder().program()));
    return traced;
  }

  // The last node, as far as drawn strides are to blame.
  absl::Status CheckSpecified(const Program& program) {
    const Node& node = program.nodes.back();
    for (const ValueId id : node.AllOperands()) {
      const bool is_written = node.write != WriteMode::kNone && id == node.results[0];
      if (overlapping_.contains(program[id].storage) &&
          (is_written || NeedsDistinctPlaces(node, id))) {
        return Invalid(node.op->name,
                       ": the result is unspecified if this operand overlaps itself");
      }
    }
    if (node.op->code == OpCode(ViewOp::kAsStrided) &&
        !certainty_.IsCertain(program, node.Operand("input"))) {
      return Invalid("as_strided: the layout of its operand is unspecified");
    }
    return absl::OkStatus();
  }

  EnumSet<LayoutKind> kinds_;
  Choices choices_;
  absl::FunctionRef<int64_t()> new_strides_;
  Sites sites_;
  int64_t input_elements_ = 0;
  bool any_drawn_ = false;
  std::set<int> overlapping_;  // The storages of inputs whose drawn layouts may overlap.
  LayoutCertainty certainty_;
};

}  // namespace

int64_t DrawStridesChoice(bool may_overlap, Random& random) {
  return (2 * random.Between(1, INT32_MAX)) + (may_overlap ? 1 : 0);
}

absl::StatusOr<Instance> BuildInstance(const Script& script, Choices choices,
                                       absl::FunctionRef<int64_t()> new_strides) {
  InstanceTracer tracer(script, std::move(choices), new_strides);
  absl::StatusOr<ValueIds> outputs = text::Evaluator(tracer).Run(script.block);
  if (!outputs.ok()) return script.source.Blame(tracer.position(), outputs.status());
  ASSIGN_OR_RETURN(Program program, std::move(tracer.builder()).Finish(*std::move(outputs)));
  if (const absl::Status admitted = Admits(script.options.support, program); !admitted.ok()) {
    return Invalid("the target's profile does not admit it: ", admitted.message());
  }
  return Instance{std::move(tracer.choices()), std::move(program)};
}

}  // namespace stridewise::templates
