// The parts of a program that can run alone.
#pragma once

#include <vector>

#include "core/program/program.h"

namespace stridewise {

// For each node that computes, a program that ends by returning its results; and for each output, a
// program that returns only that. Each has just the nodes and inputs that its outputs depend on,
// through values or through writes. The shortest comes first.
std::vector<Program> Slices(const Program& program);

}  // namespace stridewise
