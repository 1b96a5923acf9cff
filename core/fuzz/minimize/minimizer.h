// The order in which the passes run.
#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "core/fuzz/minimize/search.h"
#include "core/fuzz/minimize/signature.h"

namespace stridewise::minimize {

// Each leaves `search` at the smallest program found, also when it ends in an error.

// Only takes out ops.
absl::Status Shorten(Search& search);

// Goes on to a fixed point, and describes what is left in `trigger`. The last stage only makes the
// values easier to read; it is skipped if the signature `is_reported` already.
absl::Status Minimize(Search& search, const std::function<bool(const std::string&)>& is_reported,
                      Trigger& trigger);

// Changes nothing but the inputs' elements, and keeps them within the `low` and `high` of
// `declared`, which is the program that `search` started from.
absl::Status SimplifyValues(Search& search, const Program& declared);

}  // namespace stridewise::minimize
