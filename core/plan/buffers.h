// Gives each stored term a buffer, for as long as it is needed.
#pragma once

#include <vector>

#include "core/plan/fuse.h"
#include "core/plan/plan.h"

namespace stridewise {

// An update takes over its base's buffer if nothing needs the old contents. An input whose last
// version ends up elsewhere gets it back by a copy.
Plan AssignBuffers(const Program& program, const Lowered& lowered, std::vector<Group> groups);

}  // namespace stridewise
