// Values for a sketch's dims.
#pragma once

#include <cstdint>

#include "core/fuzz/generate/options.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/templates/sketch.h"

namespace stridewise::templates {

// Solves a complete sketch, or leaves it as it was. One dim may take any value of its range, and
// the others keep most instances small. Takes its steps off `effort`.
bool DrawSizes(Sketch& sketch, const GeneratorOptions& options, Random& random, int64_t& effort);

// Solves it with each dim as near as may be to its wish, or to its low end if it has none. The
// dims in `first` have their way before the others.
bool ApproachSizes(Sketch& sketch, const Choices& wishes, const Choices& first);

}  // namespace stridewise::templates
