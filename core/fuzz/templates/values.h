// The contents of an instance's inputs.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "core/program/program.h"

namespace stridewise::templates {

// Draws the contents of each input that has neither those nor a base: within its `low` and `high`,
// and as its readers want. In input set 0, what flows into a long sum adds up without rounding.
absl::Status DrawInputs(Program& program, uint64_t key, int input_set);

enum class Crop : uint8_t { kFromStart, kFromEnd };

// As DrawInputs, but an input keeps the values of the donor's of its name, where they are valid.
absl::Status CarryInputs(Program& program, const Program& donor, Crop crop);

}  // namespace stridewise::templates
