#include "core/fuzz/reduce.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/fuzz/minimize/diagnosis.h"
#include "core/status/macros.h"

namespace stridewise {

absl::StatusOr<Finding> Reduce(const Trial& trial, const Profile& profile, Target& target,
                               Allocator& allocator, const StopToken& stop) {
  const minimize::Examiner examiner{target, profile, allocator, stop};
  std::vector<Judgement> judgements;
  // A flaky failure gets a few more chances.
  for (const size_t runs : {1, 4}) {
    ASSIGN_OR_RETURN(judgements, examiner.Examine(std::vector<Trial>(runs, trial)));
    const auto failed = std::find_if(judgements.begin(), judgements.end(),
                                     [](const Judgement& each) { return IsFailure(each.verdict); });
    if (failed == judgements.end()) continue;
    minimize::Diagnosis diagnosis =
        minimize::Diagnose(examiner, {.batch = {&trial, 1}, .judgement = *failed});
    RETURN_IF_ERROR(diagnosis.status);
    return std::move(diagnosis.finding);
  }
  const Judgement& last = judgements.back();
  return absl::FailedPreconditionError(
      absl::StrCat("the program does not fail on this target, so there is nothing to reduce: ",
                   Name(last.verdict), last.message.empty() ? "" : ": ", last.message));
}

}  // namespace stridewise
