#include "core/fuzz/generate/growth.h"

#include <algorithm>
#include <utility>

#include "core/fuzz/generate/proposal.h"
#include "core/ops/op.h"

namespace stridewise {
namespace {

// For one value: the ops that are tried, how many of those come from the palette, and the guesses
// for each. An op whose dtypes keep failing probably cannot give that dtype at all.
constexpr int kOpsPerValue = 12;
constexpr int kOpsFromPalette = 5;
constexpr int kGuessesPerOp = 12;
constexpr int kWrongDTypesPerOp = 3;
constexpr int kMaxFailedSteps = 16;

enum class Outcome : uint8_t { kAdded, kWrongDType, kWrongShape };

// Whether the call has one right answer, given operands that meet their needs.
bool IsSpecified(const Typing& typing) {
  const Call& call = typing.call();
  // Bytes other than 0 and 1 are not bools.
  if (call.op->code == OpCode(ViewOp::kViewDType)) {
    return typing.operand != DType::kBool && typing.result(0) != DType::kBool;
  }
  if (call.op->domain == Domain::kDivisor && !call.IsTensor("other") && !IsFloat(typing.operand)) {
    return call.Int("other") != 0 && call.Int("other") != -1;
  }
  return true;
}

// topk may pick any of several equal values, so its indices can be judged, but not computed with.
bool CanFeedOps(const Op& op, size_t result) {
  return result == 0 || op.code != OpCode(MovementOp::kTopk);
}

Need NeedOf(const Typing& typing, const Param& param, const TensorType& operand) {
  const Call& call = typing.call();
  if (param.kind == ParamKind::kIndex) {
    const TensorType& input = typing["input"];
    const int axis = WrapDim(call.Int("dim"), input.rank());
    const bool distinct = call.op->domain == Domain::kDistinct;
    return {distinct ? Need::Kind::kDistinctIndices : Need::Kind::kIndices,
            input.rank() == 0 ? 1 : input.shape[axis], axis};
  }
  if (IsFloat(operand.dtype) && IsInteger(typing.operand)) return {Need::Kind::kCastable};
  if (call.op->domain == Domain::kDivisor && param.name == "other" && !IsFloat(typing.operand)) {
    return {Need::Kind::kDivisor};
  }
  return {};
}

Taste TasteOf(const Op& op, size_t param) {
  switch (op.domain) {
    case Domain::kPositive:
      return {.positive = param == 0, .small = param > 0};
    case Domain::kModerate:
      return {.small = true};
    case Domain::kDivisor:
      return {.positive = param == 1, .exact = true};
    case Domain::kExact:
      return {.exact = true};
    case Domain::kAny:
    case Domain::kDistinct:
      break;
  }
  return {};
}

class Grower {
 public:
  Grower(const GeneratorOptions& options, const OpMenu& menu, const Palette& palette,
         Random& random)
      : options_(options), menu_(menu), palette_(palette), random_(random) {}

  std::optional<Template> Grow() && {
    for (int failed = 0; std::ssize(draft_.nodes) < palette_.op_count;) {
      if (!Step() && ++failed > kMaxFailedSteps + palette_.op_count) return std::nullopt;
    }
    for (const ValueId id : open_) draft_.inputs.push_back({id, {}, NotesOn(id).taste});
    std::reverse(draft_.nodes.begin(), draft_.nodes.end());
    return std::move(draft_);
  }

 private:
  struct Notes {
    Taste taste;
    bool written = false;  // An op is to write into it, which is most telling if it is a view.
  };

  Notes& NotesOn(ValueId id) {
    notes_.resize(std::max(notes_.size(), draft_.types.size()));
    return notes_[static_cast<size_t>(id)];
  }

  // Produces an open value, or now and then a new output.
  bool Step() {
    if (open_.empty() || random_.Percent(6)) return Produce(std::nullopt);
    // A node runs before all that were added earlier, so it can read any value that is still open.
    std::swap(open_[random_.Below(open_.size())], open_.back());
    const ValueId wanted = open_.back();
    open_.pop_back();
    if (Produce(wanted)) return true;
    open_.push_back(wanted);
    return false;
  }

  bool Produce(std::optional<ValueId> wanted) {
    const bool prefers_view = wanted && NotesOn(*wanted).written && random_.Percent(60);
    for (int i = 0; i < kOpsPerValue; ++i) {
      const Op* op = nullptr;
      if (i >= kOpsFromPalette) {
        op = menu_.Draw(random_);
      } else {
        op = prefers_view ? menu_.DrawView(random_) : random_.Pick(palette_.ops);
      }
      if (ProduceWith(*op, wanted)) return true;
    }
    return false;
  }

  bool ProduceWith(const Op& op, std::optional<ValueId> wanted) {
    int wrong_dtypes = 0;
    for (int i = 0; i < kGuessesPerOp && wrong_dtypes < kWrongDTypesPerOp; ++i) {
      const Solver::Checkpoint before = draft_.solver.Save();
      const size_t known_values = draft_.types.size();
      const Outcome outcome = Guess(op, wanted, known_values);
      if (outcome == Outcome::kAdded) return true;
      if (outcome == Outcome::kWrongDType) ++wrong_dtypes;
      draft_.solver.Restore(before);
      draft_.types.resize(known_values);
    }
    return false;
  }

  Aim AimAt(std::optional<ValueId> wanted) {
    if (wanted) return {draft_[*wanted].dtype, draft_[*wanted].rank()};
    const DType dtype = random_.Pick(palette_.dtypes);
    if (palette_.max_rank == 0 || random_.Percent(4)) return {dtype, 0};
    return {dtype, std::max(palette_.max_rank - random_.OneOf({0, 0, 1}), 1)};
  }

  // Whatever the options, an op may turn its operands into a mask, indices or a wider sum.
  bool Allows(const Typing& typing) const {
    const std::vector<DType>& dtypes = options_.dtypes;
    const DType dtype = typing.result(0);
    if (dtypes.empty() || std::find(dtypes.begin(), dtypes.end(), dtype) != dtypes.end())
      return true;
    return (dtype == DType::kBool || dtype == DType::kI64) && !typing.call().AllOperands().empty();
  }

  Outcome Guess(const Op& op, std::optional<ValueId> wanted, size_t known_values) {
    const Aim aim = AimAt(wanted);
    TemplateNode node = ProposeCall(op, aim, open_, palette_, random_, draft_);
    Typing typing(node.call, draft_.types);
    if (!op.dtype_rule(typing).ok() || !typing.in_torch || !IsSpecified(typing)) {
      return Outcome::kWrongDType;
    }
    size_t chosen = op.results == 2 && CanFeedOps(op, 1) ? random_.Below(2) : 0;
    if (wanted && typing.result(chosen) != aim.dtype) chosen = 0;
    if ((wanted && typing.result(chosen) != aim.dtype) || !Allows(typing)) {
      return Outcome::kWrongDType;
    }

    Solver& solver = draft_.solver;
    Relation relation(node.call, draft_.types, solver, node.open);
    relation.preferred_count = random_.Between(1, 4);
    if (!op.shape_rule(relation).ok() || relation.results.empty()) return Outcome::kWrongShape;
    if (op.results == Op::kManyResults) chosen = random_.Below(relation.results.size());
    const Shape& shape = relation.results[chosen];
    const bool fits =
        wanted ? Unify(shape, draft_[*wanted].shape) : std::ssize(shape) <= options_.max_rank;
    if (!fits || !FitsDistinctIndices(typing) || !solver.consistent()) return Outcome::kWrongShape;

    AddOperands(node, typing, wanted ? NotesOn(*wanted).taste : Taste(), known_values);
    AddResults(node, typing, relation, chosen, wanted);
    draft_.nodes.push_back(std::move(node));
    return Outcome::kAdded;
  }

  // A size that becomes 1 is 1 all the way to the outputs, so that is seldom allowed.
  bool Unify(const Shape& result, const Shape& wanted) {
    Solver& solver = draft_.solver;
    const auto collapses = [&](Dim from, Dim to) {
      return solver.Known(from) == 1 && !solver.Known(to);
    };
    if (result.size() != wanted.size()) return false;
    for (size_t d = 0; d < result.size(); ++d) {
      if (collapses(result[d], wanted[d]) && random_.Percent(80)) return false;
    }
    return solver.Equal(result, wanted);
  }

  // Distinct indices can be no more than the places that they name.
  bool FitsDistinctIndices(const Typing& typing) {
    const Call& call = typing.call();
    if (call.op->domain != Domain::kDistinct || typing["index"].rank() == 0) return true;
    const Need need = NeedOf(typing, {"index", ParamKind::kIndex}, typing["index"]);
    return draft_.solver.AtMost(typing["index"].shape[need.axis], need.bound);
  }

  // Values from `known_values` on are new. Each is opened, or made an input that meets its need.
  void AddOperands(TemplateNode& node, const Typing& typing, Taste inherited, size_t known_values) {
    const Op& op = *node.call.op;
    const ValueIds operands = node.call.AllOperands();
    const auto add = [&](ValueId id, size_t param) {
      NotesOn(id).taste.Add(inherited);
      NotesOn(id).taste.Add(TasteOf(op, param));
      const Need need = NeedOf(typing, op.params[param], draft_[id]);
      const bool is_new = static_cast<size_t>(id) >= known_values;
      if (need.kind != Need::Kind::kNothing) {
        const bool sole = is_new && std::count(operands.begin(), operands.end(), id) == 1;
        const bool may_guard = options_.ops.empty() && need.kind != Need::Kind::kDistinctIndices;
        if (sole && !(may_guard && random_.Percent(35))) {
          return draft_.inputs.push_back({id, need, NotesOn(id).taste});
        }
        node.guards.push_back({param, need});
      }
      if (is_new && std::find(open_.begin(), open_.end(), id) == open_.end()) open_.push_back(id);
    };
    for (size_t i = 0; i < op.params.size(); ++i) {
      if (const auto* id = std::get_if<ValueId>(&node.call.args[i])) add(*id, i);
      if (const auto* ids = std::get_if<ValueIds>(&node.call.args[i])) {
        for (const ValueId id : *ids) add(id, i);
      }
    }
    // An in-place view would change the shape that the operand's other readers count on.
    const bool can_write = op.Has(kInPlaceForm) && !op.Has(kAtenInPlace) &&
                           !std::holds_alternative<ViewOp>(op.code) && node.call.IsTensor("input");
    node.in_place = op.Has(kOnlyInPlace) || (can_write && random_.Percent(palette_.writes));
    if (node.in_place) NotesOn(node.call.Operand("input")).written = true;
  }

  void AddResults(TemplateNode& node, const Typing& typing, Relation& relation, size_t chosen,
                  std::optional<ValueId> wanted) {
    for (size_t i = 0; i < relation.results.size(); ++i) {
      if (i == chosen && wanted) {
        node.results.push_back(*wanted);
        continue;
      }
      node.results.push_back(static_cast<ValueId>(draft_.types.size()));
      draft_.types.push_back({typing.result(i), std::move(relation.results[i])});
      if (i == chosen || random_.Percent(50)) draft_.outputs.push_back(node.results.back());
    }
  }

  const GeneratorOptions& options_;
  const OpMenu& menu_;
  const Palette& palette_;
  Random& random_;
  Template draft_;
  std::vector<ValueId> open_;  // Values that are read, and that nothing produces yet.
  std::vector<Notes> notes_;
};

}  // namespace

std::optional<Template> GrowTemplate(const GeneratorOptions& options, const OpMenu& menu,
                                     const Palette& palette, Random& random) {
  return Grower(options, menu, palette, random).Grow();
}

}  // namespace stridewise
