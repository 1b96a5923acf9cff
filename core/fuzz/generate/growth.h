// Grows a template backwards from its outputs.
#pragma once

#include <optional>

#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/template.h"

namespace stridewise {

// Each step draws an op, and has it produce a value that nothing produces yet, or else a new
// output. Returns nullopt if it gets stuck.
std::optional<Template> GrowTemplate(const Setting& setting);

}  // namespace stridewise
