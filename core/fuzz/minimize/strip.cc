#include "core/fuzz/minimize/strip.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/fuzz/minimize/arguments.h"
#include "core/fuzz/minimize/crop.h"
#include "core/fuzz/minimize/dtypes.h"
#include "core/fuzz/minimize/fingerprint.h"
#include "core/fuzz/minimize/layouts.h"
#include "core/fuzz/minimize/ops.h"
#include "core/fuzz/minimize/ranks.h"
#include "core/fuzz/minimize/sizes.h"
#include "core/ops/op.h"

namespace stridewise::minimize {
namespace {

// Makes the edit if the program stays valid, and keeps its nodes.
template <typename Function>
void TryEdit(Program& program, Allocator& allocator, const Function& edit) {
  Draft draft(program, allocator);
  if (!edit(draft)) return;
  std::optional<Program> edited = draft.Build();
  if (edited && edited->nodes.size() == program.nodes.size()) program = *std::move(edited);
}

bool StripLayouts(const Traits& kept, Draft& draft) {
  if (kept.marks.contains(Trait::kSharedStorage)) return false;
  const bool keeps_strides = std::any_of(kept.marks.begin(), kept.marks.end(), IsOfStrides);
  for (size_t i = 0; i < draft.inputs.size(); ++i) {
    const Layout& own = draft.inputs[i].tensor.layout;
    Layout layout = keeps_strides ? own : ContiguousLayout(own.shape);
    layout.offset = kept.marks.contains(Trait::kOffset) ? own.offset : 0;
    if ((layout != own || draft.SharesStorage(i)) && !Relayout(draft, i, layout)) return false;
  }
  return true;
}

bool StripValues(NumberClass unwanted, Draft& draft) {
  for (size_t i = 0; i < draft.inputs.size(); ++i) {
    if (!RemoveClass(draft, i, unwanted)) return false;
  }
  for (Node& node : draft.steps) {
    for (size_t i = 0; i < node.args.size(); ++i) {
      const Param& param = node.op->params[i];
      auto* number = std::get_if<Scalar>(&node.args[i]);
      if (TakesData(param) && number != nullptr && ClassOf(*number) == unwanted &&
          (param.required || IsGiven(node, i))) {
        *number = Cast(Scalar::Int(2), number->dtype());
      }
    }
  }
  return true;
}

// The dtype that an argument names goes with the dtypes of the inputs.
bool KeepsArgument(const Traits& kept, const Call& call, size_t param) {
  const std::string given = ArgumentTrait(call, param);
  if (given.empty() || kept.arguments.contains(given)) return true;
  const auto next = kept.arguments.lower_bound("dtype=");
  return given.starts_with("dtype=") && next != kept.arguments.end() && next->starts_with("dtype=");
}

void StripNodes(Program& program, const Traits& kept, Allocator& allocator) {
  const bool keeps_writes =
      kept.marks.contains(Trait::kInPlace) || kept.marks.contains(Trait::kOut);
  for (size_t step = 0; step < program.nodes.size(); ++step) {
    for (size_t i = 0; i < program.nodes[step].args.size(); ++i) {
      if (!IsGiven(program.nodes[step], i) || KeepsArgument(kept, program.nodes[step], i)) continue;
      TryEdit(program, allocator, [&](Draft& draft) { return MakeDefault(draft, step, i); });
    }
    if (!keeps_writes && program.nodes[step].write != WriteMode::kNone) {
      TryEdit(program, allocator, [&](Draft& draft) { return MakeFunctional(draft, step); });
    }
  }
}

std::optional<Program> Resized(const Program& program, const std::optional<Sizing>& sizing,
                               Crop crop, Allocator& allocator) {
  Draft draft(program, allocator);
  if (!sizing || !Resize(*sizing, crop, {}, draft)) return std::nullopt;
  std::optional<Program> resized = draft.Build();
  if (!resized || !TraitsOf(*resized).marks.contains(Trait::kHighRank)) return resized;
  TryEdit(*resized, allocator, [&](Draft& flatter) {
    DropUnitDims(*resized, flatter);
    return true;
  });
  return resized;
}

}  // namespace

Program Strip(const Program& program, const Traits& kept, Allocator& allocator) {
  const Traits own = TraitsOf(program);
  const auto must_go = [&](Trait trait) {
    return own.marks.contains(trait) && !kept.marks.contains(trait);
  };
  Program stripped = program;
  StripNodes(stripped, kept, allocator);
  for (size_t step = 0; must_go(Trait::kNegativeDim) && step < stripped.nodes.size(); ++step) {
    TryEdit(stripped, allocator,
            [&](Draft& draft) { return MakeDimsPositive(stripped, step, draft); });
  }
  if (!own.marks.empty()) {
    TryEdit(stripped, allocator, [&](Draft& draft) { return StripLayouts(kept, draft); });
  }
  if (must_go(Trait::kZeroDim)) {
    TryEdit(stripped, allocator, [](Draft& draft) {
      LiftScalars(draft);
      return true;
    });
  }
  if (must_go(Trait::kNumberOperand)) TryEdit(stripped, allocator, MakeNumbersTensors);
  for (const NumberClass kind : own.values) {
    if (kept.values.contains(kind)) continue;
    TryEdit(stripped, allocator, [&](Draft& draft) { return StripValues(kind, draft); });
  }
  return stripped;
}

std::vector<Program> ShrunkTo(const Program& program, int64_t size, Allocator& allocator) {
  std::optional<SizeModel> model = SizeModel::Of(program, SizeModel::Mode::kShrink);
  if (!model) return {};
  const Dims& sizes = model->sizes();
  const int64_t least = std::max<int64_t>(size, 2);
  const auto shrunk = [&](int64_t own) {
    const int64_t step = least > 32 || own >= 256 ? 64 : 8;
    return own <= least ? own : least + ((own - least) % step);
  };
  std::vector<Program> programs;
  std::set<uint64_t> seen;
  const auto add = [&](size_t long_one, int64_t others, Crop crop) {
    Dims wishes = sizes;
    for (size_t i = 0; i < sizes.size(); ++i)
      wishes[i] = i == long_one ? shrunk(sizes[i]) : std::min(sizes[i], others);
    std::optional<Program> smaller = Resized(program, model->Solve(wishes), crop, allocator);
    if (smaller && seen.insert(Fingerprint(*smaller)).second)
      programs.push_back(*std::move(smaller));
  };
  // The dimension that must be long is most likely the longest, or the last.
  const size_t longest = std::max_element(sizes.begin(), sizes.end()) - sizes.begin();
  add(longest, 2, Crop::kNotable);
  add(longest, 3, Crop::kFresh);
  add(longest, 1, Crop::kFront);
  add(sizes.size() - 1, 2, Crop::kBack);
  return programs;
}

void ProposeStripped(const Failure& failure, Proposals& proposals) {
  Allocator& allocator = *failure.draft.allocator;
  const auto propose = [&](std::optional<Program> program) {
    if (!program) return;
    proposals.push_back({[edited = Draft(*program, allocator)](Draft& draft) {
      draft = edited;
      return true;
    }});
  };
  const Program stripped = Strip(failure.program, {}, allocator);
  for (const Program* program : {&stripped, &failure.program}) {
    std::optional<SizeModel> model = SizeModel::Of(*program, SizeModel::Mode::kShrink);
    if (!model) continue;
    Dims wishes = model->sizes();
    for (int64_t& size : wishes) size = NextSmaller(size, 1);
    propose(Resized(*program, model->Solve(wishes), Crop::kNotable, allocator));
  }
  propose(stripped);
}

std::optional<Program> Plainest(const Program& program, Allocator& allocator) {
  const Traits traits = TraitsOf(program);
  Program plain = Strip(program, {}, allocator);
  if (traits.least_elements > 0) {
    if (std::optional<SizeModel> model = SizeModel::Of(plain, SizeModel::Mode::kShrink)) {
      Dims wishes = model->sizes();
      for (int64_t& size : wishes) size = NextSmaller(size, 2);
      std::optional<Program> small =
          Resized(plain, model->Solve(wishes), Crop::kNotable, allocator);
      // What is still as long may well fail for the same reason.
      if (small && TraitsOf(*small).least_elements < traits.least_elements)
        plain = *std::move(small);
    }
  }
  if (traits.IsPlain() && traits.dtypes != std::set{DType::kI64}) {
    TryEdit(plain, allocator, [&](Draft& draft) {
      return std::all_of(traits.dtypes.begin(), traits.dtypes.end(),
                         [&](DType dtype) { return ReplaceDType(draft, dtype, DType::kF32); });
    });
  }
  if (TraitsOf(plain) == traits) return std::nullopt;
  return plain;
}

}  // namespace stridewise::minimize
