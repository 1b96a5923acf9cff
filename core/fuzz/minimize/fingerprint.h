// Tells candidates apart, so that none is run twice.
#pragma once

#include <cstdint>

#include "core/program/program.h"

namespace stridewise::minimize {

// Covers the contents of the inputs, but not their names. It lasts only as long as the process.
uint64_t Fingerprint(const Program& program);

}  // namespace stridewise::minimize
