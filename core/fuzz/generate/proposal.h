// Fills a guess in. That takes little more than the kinds of the op's parameters, since the op's
// own rules then say whether the call is valid.
#pragma once

#include "core/fuzz/generate/guess.h"
#include "core/fuzz/generate/operands.h"
#include "core/fuzz/generate/template.h"

namespace stridewise {

// Sets the call and the open sizes of `node`. New operands are added to the types of `draft`.
void ProposeCall(const Guess& guess, const Wish& wish, const Setting& setting, Template& draft,
                 TemplateNode& node);

}  // namespace stridewise
