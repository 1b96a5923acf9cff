// The calls that declare and divide sizes.
#pragma once

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

// dim(low, high, multiple_of=1).
absl::StatusOr<Object> DeclareSize(Tracer& tracer, const Arguments& arguments);

// PyTorch's split, or split(input, sections=, dim=0), which makes that many equal parts. The node
// of the latter is PyTorch's split by a list of sizes.
absl::StatusOr<Object> CallSplit(Tracer& tracer, Arguments arguments);

}  // namespace stridewise::text
