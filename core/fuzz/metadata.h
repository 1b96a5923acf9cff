// Checks all of an answer but its values.
#pragma once

#include <optional>
#include <string>

#include "core/fuzz/profile/profile.h"
#include "core/fuzz/target.h"
#include "core/program/program.h"

namespace stridewise {

// Says what is first wrong among the number of outputs, their dtypes and shapes, the sizes of the
// inputs' storages and, if the answer has layouts, strides, offsets and aliasing.
std::optional<std::string> FindWrongMetadata(const Program& program, const Answer& answer,
                                             const Profile& profile);

}  // namespace stridewise
