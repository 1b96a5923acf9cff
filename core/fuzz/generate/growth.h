// Grows a template backwards from its outputs.
#pragma once

#include <optional>

#include "core/fuzz/generate/generator.h"
#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/generate/template.h"

namespace stridewise {

// Each step takes a value that nothing produces yet, and finds a call that can produce it. What is
// left without a producer at the end is an input. Returns nullopt if it gets stuck.
std::optional<Template> GrowTemplate(const GeneratorOptions& options, const OpMenu& menu,
                                     const Palette& palette, Random& random);

}  // namespace stridewise
