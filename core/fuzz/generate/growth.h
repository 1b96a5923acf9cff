// Grows a template backwards from its outputs.
#pragma once

#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/template.h"

namespace stridewise {

// Each step draws an op, and has it produce a value that nothing produces yet, or else a new
// output. Replaces `pattern`, whose memory it reuses. Returns false if it gets stuck.
[[nodiscard]] bool GrowTemplate(const Setting& setting, Template& pattern);

}  // namespace stridewise
