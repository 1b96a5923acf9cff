// Turns a template into a program.
#pragma once

#include "absl/status/statusor.h"
#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/generate/template.h"
#include "core/program/program.h"

namespace stridewise {

// Solves the sizes, draws the inputs' strides and values, and builds the nodes with the writes that
// those strides allow. Ops are added where a node would else be invalid or unspecified. Failure
// means only that these draws led nowhere. The solver of `pattern` is left as it was.
absl::StatusOr<Program> Instantiate(Template& pattern, const Palette& palette, Random& random);

}  // namespace stridewise
