// A template evaluated with its choices made, as any program is.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/templates/choices.h"
#include "core/fuzz/templates/script.h"
#include "core/program/program.h"

namespace stridewise::templates {

struct Instance {
  Choices choices;
  Program program;  // Only the inputs with `data=` or `storage=` have contents.
};

// What a kStrides site holds for a layout that is not contiguous.
int64_t DrawStridesChoice(bool may_overlap, Random& random);

// Gives each input whose strides are open, and not among `choices`, those of `new_strides`. Refuses
// what the ops or the profile refuse, and drawn strides that would leave a result unspecified.
// FAILED_PRECONDITION if a dim or a one_of is not among `choices`.
absl::StatusOr<Instance> BuildInstance(const Script& script, Choices choices,
                                       absl::FunctionRef<int64_t()> new_strides);

}  // namespace stridewise::templates
