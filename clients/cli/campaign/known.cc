#include "clients/cli/campaign/known.h"

#include <memory>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "clients/cli/campaign/report/finding_text.h"
#include "clients/cli/campaign/report/terminal.h"
#include "clients/cli/verdicts.h"
#include "core/status/macros.h"
#include "proto/wire/text.h"

namespace stridewise::cli {
namespace {

v1::Case CaseOf(const StoredFinding& stored) {
  v1::Case test_case;
  test_case.mutable_program()->set_file_name(Path(stored.dir) / kProgramFile);
  test_case.mutable_program()->set_text(stored.finding().program());
  return test_case;
}

// One that did not always reproduce gets more chances before it counts as fixed.
absl::StatusOr<v1::Judgement> RunAgain(Checker& checker, const StoredFinding& stored) {
  constexpr int kTriesIfFlaky = 20;
  int tries = stored.finding().reproduced() < stored.finding().reruns() ? kTriesIfFlaky : 1;
  while (true) {
    for (const v1::Companion& companion : stored.finding().companions()) {
      if (!companion.comes_before()) continue;
      v1::Case earlier;
      earlier.mutable_program()->set_text(companion.program());
      RETURN_IF_ERROR(checker.Check(std::move(earlier)).status());
    }
    ASSIGN_OR_RETURN(v1::Judgement judgement, checker.Check(CaseOf(stored)));
    if (judgement.verdict() != v1::VERDICT_PASS || --tries == 0) return judgement;
  }
}

// Another release may minimize and sign the same failure in another way.
bool MayHaveAnotherId(const StoredFinding& stored, const v1::Finding& now,
                      const v1::Origin& origin) {
  const v1::Origin& old = stored.record.origin();
  return stored.record.format() < kFindingFormat || old.version() != origin.version() ||
         old.campaign().skip_minimizing() != origin.campaign().skip_minimizing() ||
         old.campaign().block().generator_version() !=
             origin.campaign().block().generator_version() ||
         stored.finding().judgement().verdict() != now.judgement().verdict();
}

// The finding as it would be reported now, given that its program gets `judgement`.
absl::StatusOr<v1::Finding> Refresh(const Context& context, const Aim& aim,
                                    const v1::Origin& origin, const StoredFinding& stored,
                                    const v1::Judgement& judgement) {
  v1::Finding now = stored.finding();
  *now.mutable_judgement() = judgement;
  if (!IsFailure(judgement) || !MayHaveAnotherId(stored, now, origin)) return now;
  now.clear_signature();
  if (origin.campaign().skip_minimizing()) return now;
  v1::Reduction reduction;
  *reduction.mutable_test_case() = CaseOf(stored);
  *reduction.mutable_target() = aim.target;
  const absl::StatusOr<v1::ReduceResponse> reduced = context.client.Reduce(
      std::move(reduction), {}, AsClientTarget(aim.Borrow(), context.interrupt),
      context.UntilInterrupted());
  RETURN_IF_ERROR(context.interrupt.Check());
  // A failure that comes and goes cannot be minimized, and serves as it is.
  return reduced.ok() && reduced->has_finding() ? reduced->finding() : now;
}

absl::StatusOr<std::vector<v1::Judgement>> RunAllAgain(const Context& context, const Aim& aim,
                                                       const std::vector<StoredFinding>& known) {
  std::vector<v1::Judgement> judgements;
  if (known.empty()) return judgements;
  const std::unique_ptr<Checker> checker = context.client.OpenChecker(
      aim.target, AsClientTarget(aim.Borrow(), context.interrupt), context.UntilInterrupted());
  for (const StoredFinding& stored : known) {
    context.console.SetProgress("replaying " + stored.dir);
    ASSIGN_OR_RETURN(judgements.emplace_back(), RunAgain(*checker, stored));
  }
  return judgements;
}

}  // namespace

bool IsAmongKnown(const Flags& flags, const Path& folder) {
  return absl::c_any_of(flags.known,
                        [&](const Path& known) { return IsSameFolder(known, folder); });
}

absl::StatusOr<std::vector<StoredFinding>> LoadKnown(const Flags& flags, const Path& out,
                                                     const std::vector<std::string>& own_ids) {
  std::vector<StoredFinding> known;
  std::set<std::pair<std::string, std::string>> seen;
  for (const std::string& folder : flags.known) {
    ASSIGN_OR_RETURN(std::vector<StoredFinding> findings, LoadFindings(folder));
    for (StoredFinding& stored : findings) {
      if (IsSameFolder(folder, out) && absl::c_linear_search(own_ids, stored.id())) continue;
      if (!seen.emplace(stored.id(), stored.finding().program()).second) continue;
      known.push_back(std::move(stored));
    }
  }
  return known;
}

absl::StatusOr<Replays> ReplayKnown(const Context& context, const Aim& aim,
                                    const v1::Origin& origin,
                                    const std::vector<StoredFinding>& known) {
  ASSIGN_OR_RETURN(const std::vector<v1::Judgement> judgements, RunAllAgain(context, aim, known));
  Replays replays;
  for (size_t i = 0; i < known.size(); ++i) {
    const StoredFinding& stored = known[i];
    context.console.SetProgress("replaying " + stored.dir);
    ASSIGN_OR_RETURN(const v1::Finding now, Refresh(context, aim, origin, stored, judgements[i]));
    v1::Replay& replay = replays.all.emplace_back();
    replay.set_id(stored.id());
    replay.set_dir(wire::ToUtf8(stored.dir));
    replay.set_signature(stored.finding().signature());
    replay.set_verdict(judgements[i].verdict());
    replay.set_message(judgements[i].message());
    replay.set_current_id(now.id());
    PrintReplay(context, replay, judgements[i]);
    if (!IsFailure(judgements[i])) continue;
    replays.failing.findings.push_back(AsKnown(now));
    for (const v1::Finding& variant : stored.record.variants()) {
      replays.failing.findings.emplace_back(AsKnown(variant)).set_id(now.id());
    }
    if (!stored.record.cause().empty()) replays.failing.ids[stored.record.cause()] = now.id();
  }
  return replays;
}

v1::KnownFinding AsKnown(const v1::Finding& finding) {
  v1::KnownFinding known;
  known.set_id(finding.id());
  known.set_verdict(finding.judgement().verdict());
  known.set_program(finding.program());
  known.set_signature(finding.signature());
  return known;
}

}  // namespace stridewise::cli
