// The parts of a program that can run alone, on the values that the reference gives them.
#pragma once

#include <cstddef>
#include <optional>

#include "core/fuzz/minimize/examiner.h"
#include "core/fuzz/minimize/proposal.h"

namespace stridewise::minimize {

// Keeps the nodes from `begin` up to `end`. What they read from earlier nodes becomes inputs, with
// the same layouts and aliasing, and what they leave for later nodes becomes the outputs. `draft`
// is an unedited one of `program`.
bool KeepWindow(const Program& program, Replay& replay, size_t begin, size_t end, Draft& draft);

// Gives the windows of one program, with contiguous inputs if the target takes no others.
class Cutter {
 public:
  // The arguments must outlive this.
  Cutter(const Program& program, const Examiner& examiner);

  std::optional<Program> Part(size_t begin, size_t end);

 private:
  const Program& program_;
  const Support& support_;
  Draft draft_;
  Replay replay_;
};

// Each node alone; or in a long program, each run of nodes.
void ProposeSingles(const Failure& failure, Proposals& proposals);
// Longer runs, and single results with just what they depend on.
void ProposeParts(const Failure& failure, Proposals& proposals);

}  // namespace stridewise::minimize
