// Compares answers bit for bit.
#pragma once

#include "core/fuzz/target.h"

namespace stridewise::faults {

// Whether two answers to one trial agree in all that a judge can see. If so, so do their verdicts.
// Any two NaNs in an output agree.
bool AreIdentical(const Answer& a, const Answer& b);

}  // namespace stridewise::faults
