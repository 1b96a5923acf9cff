// The flags that choose and weight what is generated, such as `--ops softmax=5,reductions`.
#pragma once

#include "absl/status/statusor.h"
#include "clients/cli/flags.h"
#include "stridewise/v1/fuzz.pb.h"

namespace stridewise::cli {

// A list keeps to its items of positive weight, unless it has none, or has "all". The order of the
// items does not matter. Names are left for the server to check.
absl::StatusOr<v1::GeneratorOptions> GeneratorOptionsOf(const GeneratorFlags& flags);

}  // namespace stridewise::cli
