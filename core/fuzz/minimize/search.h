// Tries candidates on the target, many to a call, and keeps the smallest program that fails.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/minimize/examiner.h"
#include "core/fuzz/minimize/proposal.h"
#include "core/fuzz/minimize/specified.h"
#include "core/fuzz/minimize/symptom.h"

namespace stridewise::minimize {

// What one search may spend. Only the deadline makes its outcome depend on time.
struct Budget {
  int calls = 120;
  int candidates = 4000;
  int crashes = 150;  // Each costs the target a restart...
  int hangs = 10;     // ...and each of these a timeout.
  int candidates_per_call = 64;
  int repeats = 1;  // A candidate fails if any of this many runs does.
  StopToken::Clock::time_point deadline = StopToken::Clock::time_point::max();
};

// Says of a candidate whether it may be tried, and may name a control: see Proposal::control.
using Guard = std::function<bool(const Program& candidate, std::optional<Program>& control)>;

class Search {
 public:
  struct Candidate {
    Program program;
    std::optional<Program> control;
  };

  // `program` fails as `judgement` says. `examiner` must outlive this.
  Search(const Examiner& examiner, Program program, Judgement judgement, const Budget& budget);

  const Program& program() const { return program_; }
  const Judgement& judgement() const { return judgement_; }
  const Symptom& symptom() const { return symptom_; }
  Allocator& allocator() const { return examiner_.allocator; }
  // Whether a candidate has gone untried for want of budget.
  bool exhausted() const { return exhausted_; }

  // Adopts the first proposal that still fails, with as many others as go with it. False if none.
  absl::StatusOr<bool> Round(absl::Span<const Pass> passes, const Guard& guard = nullptr);
  // Rounds until none adopts anything. Each begins with the pass that was last of use, since those
  // before it are likely to be of none again. Returns whether the program changed.
  absl::StatusOr<bool> Exhaust(absl::Span<const Pass> passes);

  // Whether the profile supports `candidate`, and it takes no liberty that the first program did
  // not.
  bool IsAdmissible(const Program& candidate) const;
  // Whether each candidate fails with the symptom while its control does not. Those beyond the
  // budget count as passing. With `until_first`, so do those after the call that finds one.
  absl::StatusOr<std::vector<bool>> Test(absl::Span<const Candidate> candidates,
                                         bool until_first = false);
  // False unless `candidate` has failed a Test, and the search has not been there before.
  bool Adopt(Program candidate);

 private:
  std::optional<Candidate> Prepare(const Failure& failure, const Draft& draft, const Edit& control,
                                   const Guard& guard) const;
  absl::StatusOr<bool> AdoptTogether(const Failure& failure, absl::Span<const Proposal* const> good,
                                     const Guard& guard);
  size_t NextCallSize() const;
  bool HasBudget();
  // Null unless it has been run, and failed with the symptom.
  const Judgement* OutcomeOf(const Program& program) const;
  bool Fails(const Program& program) const;
  absl::Status RunOneCall(absl::Span<const Program* const> programs);

  const Examiner& examiner_;
  Program program_;
  Judgement judgement_;
  Symptom symptom_;
  Budget budget_;
  Liberties liberties_;
  bool is_supported_;  // Whether the first program is.
  bool exhausted_ = false;
  int calls_since_failure_ = 0;
  size_t fruitful_pass_ = 0;  // Among those of the last round that adopted something.
  // By fingerprint: the judgement of each program that was run, if it failed with the symptom.
  std::map<uint64_t, std::optional<Judgement>> outcomes_;
  std::set<uint64_t> adopted_;
};

}  // namespace stridewise::minimize
