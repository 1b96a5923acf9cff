// The findings so far, and whether they explain a new failure.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/minimize/examiner.h"
#include "core/fuzz/minimize/signature.h"

namespace stridewise::minimize {

struct Suspect {
  Program program;  // Every input has `contents` or a `base`.
  Symptom symptom;
  std::optional<std::string> id;  // Of the finding that explains it.
  size_t findings_tried = 0;
};

class Ledger {
 public:
  // `examiner` must outlive this.
  explicit Ledger(const Examiner& examiner) : examiner_(examiner) {}

  // A finding without a trigger explains nothing, and is met again only by its signature.
  void Add(const std::string& id, const std::string& signature, std::optional<Trigger> trigger);
  std::optional<std::string> IdWith(const std::string& signature) const;

  // Sets the id of each suspect that a finding explains, in at most two calls of the target.
  //
  // That takes two things. The program must pass without the ops that look like the finding's. And
  // each of those that fails alone must go on failing once it has lost every trait that the finding
  // lacks: else it has a bug that needs something else.
  absl::Status Explain(absl::Span<Suspect* const> suspects) const;

  // The finding whose symptom, dtypes and traits the whole suspect has. Does not call the target.
  std::optional<std::string> Resembled(const Suspect& suspect) const;

  // Whether `program` has an op that looks like a finding's. Does not call the target.
  bool Attracts(const Program& program) const;

  struct Entry {
    std::string id;
    Trigger trigger;
  };

 private:
  const Examiner& examiner_;
  std::vector<Entry> entries_;
  std::map<std::string, std::string> ids_;  // By signature.
};

}  // namespace stridewise::minimize
