// Reads the options that need no knowledge of what ops can do.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/fuzz/generate/options.h"

namespace stridewise {

// Refuses limits and weights that are out of range.
absl::Status CheckRanges(const GeneratorOptions& options);

// What `ops` and `op_weights` say of one overload.
struct OpWish {
  double factor = 0;
  bool named = false;     // `ops` has its own name, not only its family's.
  bool in_place = false;  // And only with an underscore.
};

// In the order of AllOps. Refuses a name that is neither an op's nor a family's.
absl::StatusOr<std::vector<OpWish>> ReadOpWishes(const GeneratorOptions& options);

}  // namespace stridewise
