// Tells for each failure of a block which finding it is.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/finding.h"
#include "core/fuzz/minimize/diagnosis.h"
#include "core/fuzz/minimize/ledger.h"

namespace stridewise::minimize {

class Triage {
 public:
  struct Outcome {
    std::string id;
    std::optional<Finding> finding;  // If it is new. See Diagnosis.
    absl::Status status;             // If not OK, there is no id unless there is a finding.
  };

  // `examiner` must outlive this.
  explicit Triage(const Examiner& examiner) : examiner_(examiner), ledger_(examiner) {}

  // Does not call the target.
  absl::Status Remember(absl::Span<const KnownFinding> known);

  // Settles the first of `suspects`, whose complaint this is. The others are explained in the same
  // calls, so that they cost little when their turn comes.
  Outcome Settle(absl::Span<Suspect* const> suspects, Complaint complaint);

  const Ledger& ledger() const { return ledger_; }

 private:
  absl::Status Explain(absl::Span<Suspect* const> suspects, const Complaint& complaint);
  // Minimizes the stale findings with the complaint's verdict, to learn their triggers.
  absl::Status Renew(const Complaint& complaint);

  const Examiner& examiner_;
  Ledger ledger_;
  std::vector<KnownFinding> stale_;  // Those whose signatures do not describe their programs.
  int fruitless_batches_ = 0;
  std::map<std::string, uint64_t> resemblances_;  // By id.
};

}  // namespace stridewise::minimize
