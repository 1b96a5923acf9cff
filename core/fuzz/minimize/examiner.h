// A target together with its judge.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/judge.h"
#include "core/fuzz/profile/profile.h"
#include "core/fuzz/target.h"
#include "core/program/program.h"

namespace stridewise::minimize {

struct Examiner {
  // Makes one call of the target, unless there are no trials.
  absl::StatusOr<std::vector<Judgement>> Examine(absl::Span<const Trial> trials) const;

  Target& target;
  const Profile& profile;
  Allocator& allocator;
  const StopToken& stop;
};

// `program` on its own contents, which are not copied. Each input has those or a `base`.
Trial TrialOf(const Program& program);

// The trial's program with the trial's values as its contents, and without origins in any text.
Program WithContents(const Trial& trial);

}  // namespace stridewise::minimize
