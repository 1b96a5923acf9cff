// Tells, from a program alone, which hard kinds of program it is an instance of.
#pragma once

#include <set>
#include <string>

#include "core/program/program.h"

namespace stridewise {

// Names such as "layout: gapped" and "write: between disjoint slices".
std::set<std::string> KindsIn(const Program& program);

}  // namespace stridewise
