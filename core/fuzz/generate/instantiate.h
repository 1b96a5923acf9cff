// Turns a template into a program.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/fuzz/generate/input_maker.h"
#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/template.h"
#include "core/program/program.h"

namespace stridewise {

// Solves the sizes, draws the inputs' strides and values, and builds the nodes, with the palette's
// hazard and no-ops among them. The program has exactly the palette's number of ops: where keeping
// it valid took more than were planned, the last nodes give way. See Assembly for `lenient`.
//
// Uses the template up. Gives nullopt if these draws led nowhere, and fails only for lack of
// memory.
absl::StatusOr<std::optional<Program>> Instantiate(Template& pattern, const Setting& setting,
                                                   InputSet set, bool lenient);

}  // namespace stridewise
