// Adds a template's calls to a program, with the ops that keep them valid and specified.
#pragma once

#include <optional>

#include "core/fuzz/generate/assembly.h"
#include "core/fuzz/generate/input_maker.h"
#include "core/fuzz/generate/template.h"

namespace stridewise {

// The arguments of `node.call` are values of the program and numbers by now, and the call is used
// up. `solved` gives the types of its results.
//
// Gives the results, or nullopt if the program is full or these layouts allow no such call. Either
// way, ops may have been added.
std::optional<ValueIds> AddCall(TemplateNode& node, const Template& solved, Assembly& assembly,
                                InputMaker& inputs);

}  // namespace stridewise
