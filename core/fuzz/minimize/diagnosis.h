// From a failure to a finding: confirm it, minimize it, sign it, and see how often it reproduces.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/finding.h"
#include "core/fuzz/minimize/examiner.h"
#include "core/fuzz/minimize/signature.h"
#include "core/fuzz/probe.h"

namespace stridewise::minimize {

struct Complaint {
  // The call of the target in which the failure was seen, and which of its trials failed.
  absl::Span<const Trial> batch;
  size_t position = 0;
  Judgement judgement;

  // If not, the finding has the program that failed, and a signature that names only ops.
  bool minimize = true;
  // For a template's instance: shrinks it within the template, before anything else.
  std::function<absl::StatusOr<Program>(FirstFailing)> shrink_instance;
  // Whether the target may be given nothing but instances of the template.
  bool keep_instance = false;
  // Whether a failure that an earlier node's wrong value or shape leads to, as a wrong index leads
  // to a crash, is to be reported as that node's.
  bool seeks_cause = false;
  // Whether it is worth looking for the programs without which it passes.
  bool may_shrink_batch = true;
  // If set and true of the signature, no work is done that only a report needs.
  std::function<bool(const std::string&)> is_reported;
  // Past this, minimizing ends as if its budget were spent.
  StopToken::Clock::time_point deadline = StopToken::Clock::time_point::max();
};

struct Diagnosis {
  Finding finding;                 // Lacks `index` and `input_set`.
  std::optional<Trigger> trigger;  // Unless no program was found that fails alone.
  // What the target, the allocator or the stop token ended the work with. The finding is then as
  // far as it got.
  absl::Status status;
};

Diagnosis Diagnose(const Examiner& examiner, const Complaint& complaint);

}  // namespace stridewise::minimize
