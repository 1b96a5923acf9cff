#include "core/fuzz/minimize/triage.h"

#include <bit>
#include <utility>

#include "core/program/inputs.h"
#include "core/status/macros.h"

namespace stridewise::minimize {
namespace {

// After this many batches have been shrunk without giving a program that fails alone, no more are.
constexpr int kMostFruitlessBatches = 3;

}  // namespace

absl::Status Triage::Remember(absl::Span<const KnownFinding> known) {
  for (const KnownFinding& finding : known) {
    ASSIGN_OR_RETURN(const BoundInputs inputs,
                     BindInputs(finding.program, {},
                                {.allocator = &examiner_.allocator, .stop = &examiner_.stop}));
    Program program = WithContents({&finding.program, inputs.buffers});
    std::optional<Trigger> trigger = TriggerOfSigned(program, finding.verdict, finding.signature);
    if (!trigger) stale_.push_back({finding.id, std::move(program), finding.verdict});
    if (!finding.signature.empty()) ledger_.Add(finding.id, finding.signature, std::move(trigger));
  }
  return absl::OkStatus();
}

Triage::Outcome Triage::Settle(absl::Span<Suspect* const> suspects, Complaint complaint) {
  const Suspect& suspect = *suspects.front();
  const absl::Status status = Explain(suspects, complaint);
  if (suspect.id) return {*suspect.id};
  if (!status.ok()) return {.status = status};

  complaint.seeks_cause = true;
  complaint.may_shrink_batch = fruitless_batches_ < kMostFruitlessBatches;
  complaint.is_reported = [&](const std::string& signature) {
    return ledger_.IdWith(signature).has_value();
  };
  Diagnosis diagnosis = Diagnose(examiner_, complaint);
  Finding& finding = diagnosis.finding;
  if (!diagnosis.trigger) ++fruitless_batches_;
  if (std::optional<std::string> id = ledger_.IdWith(finding.signature)) {
    return {*std::move(id), std::nullopt, diagnosis.status};
  }
  ledger_.Add(finding.id, finding.signature, std::move(diagnosis.trigger));
  std::string id = finding.id;
  return {std::move(id), std::move(finding), diagnosis.status};
}

absl::Status Triage::Explain(absl::Span<Suspect* const> suspects, const Complaint& complaint) {
  Suspect& suspect = *suspects.front();
  if (complaint.keep_instance) {
    // Nothing but instances can be run, so likeness has to do. Ever fewer are shrunk all the same.
    const std::optional<std::string> id = ledger_.Resembled(suspect);
    if (id &&
        (!std::has_single_bit(++resemblances_[*id]) || suspect.symptom.verdict == Verdict::kHang))
      suspect.id = id;
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(ledger_.Explain(suspects));
  if (suspect.id) return absl::OkStatus();
  RETURN_IF_ERROR(Renew(complaint));
  return ledger_.Explain(suspects);
}

absl::Status Triage::Renew(const Complaint& complaint) {
  std::vector<KnownFinding> due;
  for (KnownFinding& finding : std::exchange(stale_, {})) {
    (finding.verdict == complaint.judgement.verdict ? due : stale_).push_back(std::move(finding));
  }
  for (const KnownFinding& finding : due) {
    const Trial trial = TrialOf(finding.program);
    Diagnosis diagnosis = Diagnose(examiner_, {.batch = {&trial, 1},
                                               .judgement = {finding.verdict},
                                               .minimize = complaint.minimize,
                                               .seeks_cause = true,
                                               .deadline = complaint.deadline});
    RETURN_IF_ERROR(diagnosis.status);
    // One that no longer fails explains nothing.
    if (diagnosis.trigger) {
      ledger_.Add(finding.id, diagnosis.finding.signature, std::move(diagnosis.trigger));
    }
  }
  return absl::OkStatus();
}

}  // namespace stridewise::minimize
