// The reference, with alterations, as a target.
#pragma once

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/fuzz/target.h"
#include "tests/faults/alteration.h"

namespace stridewise::faults {

// Its answers depend on the trial alone. Crashes and hangs are only answers. Thread-safe.
class AlteredTarget final : public Target {
 public:
  // Without alterations it is the reference.
  explicit AlteredTarget(const std::vector<Alteration>& alterations = {});

  // If not, the answer is the reference's.
  bool Concerns(const Program& program) const;

  absl::StatusOr<Answer> RunOne(const Trial& trial,
                                const StopToken& stop = StopToken::Never()) const;

  absl::StatusOr<std::vector<Answer>> Run(absl::Span<const Trial> trials,
                                          const StopToken& stop) override;

 private:
  struct Rule {
    Alteration alteration;
    absl::flat_hash_set<const Op*> ops;
  };

  // Calls visit(effect) for each alteration with an effect of that type which applies to `site`.
  template <typename Effect, typename Visit>
  void ForEachEffect(const Site& site, const Visit& visit) const;

  absl::StatusOr<std::vector<Tensor>> Execute(Program program, absl::Span<const BufferPtr> inputs,
                                              const StopToken& stop) const;
  absl::Status AlterOutputs(const Program& program, std::vector<Tensor>& outputs) const;

  std::vector<Rule> rules_;
};

}  // namespace stridewise::faults
