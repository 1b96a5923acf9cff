// Guesses at calls. A guess knows only the kinds of an op's parameters; the op's own rules then
// say whether it is valid, so no op needs rules of its own for being generated.
#pragma once

#include "absl/types/span.h"
#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/generate/template.h"
#include "core/ops/op.h"

namespace stridewise {

// The result that a guess aims for.
struct Aim {
  DType dtype = DType::kF32;
  int rank = 0;
};

// Draws arguments for `op`. Each operand is one of `reusable`, or a new value of `draft` whose
// sizes are new variables.
TemplateNode ProposeCall(const Op& op, Aim aim, absl::Span<const ValueId> reusable,
                         const Palette& palette, Random& random, Template& draft);

}  // namespace stridewise
