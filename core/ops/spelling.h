// Hints for mistyped names.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace stridewise {

// "; did you mean 'softmax'?" for the candidate that is fewest edits from `name`, or "" if none is
// close.
std::string SuggestName(absl::string_view name, absl::Span<const std::string> candidates);

// Every name that calls an op: aliases and in-place forms too.
const std::vector<std::string>& OpNames();

}  // namespace stridewise
