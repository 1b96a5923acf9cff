// Whether a node of a program looks like the trigger of a finding, and what would prove that it is.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/fuzz/minimize/signature.h"
#include "core/program/program.h"
#include "core/tensor/allocator.h"

namespace stridewise::minimize {

// Whether node `step` is the trigger's op, or of its kind or kin. For a trigger of several ops,
// whether it is the most telling of them and has the others nearby.
bool HasOpsOf(const Trigger& trigger, const Program& program, size_t step);

// Whether `site`, a program of one node, has each of the trigger's traits, or one that minimizing
// may trade for it.
bool HasTraitsOf(const Trigger& trigger, const Program& site);

// The site has the trigger's bug if each of `must_fail` fails, and `must_pass` does not.
struct Proof {
  std::vector<Program> must_fail;
  std::optional<Program> must_pass;
};

// Any one of these is enough. The trigger has traits, and `site` has those.
std::vector<Proof> ProofsFor(const Trigger& trigger, const Program& site, Allocator& allocator);

}  // namespace stridewise::minimize
