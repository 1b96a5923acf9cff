// `input(...)`, which declares a tensor.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

// input(dtype, shape, strides=None, offset=0, data=None, storage=None, low=None, high=None,
//       density=None, base=None). An empty `name` leaves the choice to the builder.
absl::StatusOr<ValueId> DeclareInput(Tracer& tracer, const Arguments& arguments, std::string name);

}  // namespace stridewise::text
