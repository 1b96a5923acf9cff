// Random walks through a template's decisions, in search of an instance.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/templates/instance.h"
#include "core/fuzz/templates/sketch.h"

namespace stridewise::templates {

// Proposes decisions. After a failure it keeps most of those that have got farthest, so that ten
// one_ofs which must agree take some dozen tries, not thousands.
class Climber {
 public:
  // Every proposal has the `fixed` decisions.
  explicit Climber(Random& random, Choices fixed = {});

  Chooser Propose();
  // The sketch of the last proposal led to no instance. `solved` tells whether it had sizes.
  void Failed(const Sketch& sketch, bool solved = false);

 private:
  Random& random_;
  Choices fixed_;
  int special_percent_;
  std::vector<Decision> best_;
  int64_t best_reach_ = -1;
  int failures_ = 0;  // Since `best_reach_` last grew.
  bool lacks_sizes_ = false;
};

// Draws instances of one template, within a limit on its work.
class Explorer {
 public:
  // `effort` counts steps of a solver.
  Explorer(const Script& script, Random& random, int64_t effort)
      : script_(script), random_(random), effort_(effort) {}

  // An instance that makes the `fixed` decisions, if it finds one in so many attempts.
  std::optional<Instance> Find(int attempts, const Choices& fixed = {});
  // With these decisions and dims, and strides that suit them.
  std::optional<Instance> Build(const Choices& solution);

  // Evaluates each alternative of each one_of, and gives the first mistake in any.
  absl::Status Proofread(const StopToken& stop);

  // The first mistake that was met, and why the last instance that had sizes was refused.
  const absl::Status& mistake() const { return mistake_; }
  const absl::Status& refusal() const { return refusal_; }

 private:
  const Script& script_;
  Random& random_;
  int64_t effort_;
  absl::Status mistake_;
  absl::Status refusal_;
};

}  // namespace stridewise::templates
