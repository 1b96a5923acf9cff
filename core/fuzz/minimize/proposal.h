// What the passes of the minimizer read and give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "core/fuzz/judge.h"
#include "core/fuzz/minimize/draft.h"
#include "core/fuzz/minimize/replay.h"
#include "core/program/program.h"

namespace stridewise::minimize {

// The smallest failing program so far. It outlives the edits that are proposed for it.
struct Failure {
  const Program& program;
  const Judgement& judgement;
  const Draft& draft;  // Of `program`.
  Replay& replay;
};

enum class Aspect : uint8_t { kOutput, kStep, kSteps, kArgument, kLayout, kDType, kValues };

// What an edit changes: the aspect, the input or step, and which part of that.
using Subject = std::tuple<Aspect, size_t, size_t>;

struct Proposal {
  Edit edit;
  // Edits that keep the failure one by one are also tried together, one for each subject. An edit
  // without a subject can only be the first of those.
  std::optional<Subject> subject;
  // If set, what this edit gives must not fail, or else `edit` is taken to have met another bug.
  Edit control;
};
using Proposals = std::vector<Proposal>;

// Appends proposals, the boldest first. Each makes the program simpler.
using Pass = void (*)(const Failure&, Proposals&);

}  // namespace stridewise::minimize
