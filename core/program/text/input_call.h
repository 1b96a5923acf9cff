// `input(...)`, which declares a tensor.
#pragma once

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

// input(dtype, shape, strides=None, offset=0, data=None, storage=None, low=None, high=None,
//       density=None, base=None). `variable` is what it is assigned to, if anything.
absl::StatusOr<ValueId> DeclareInput(Tracer& tracer, const Arguments& arguments,
                                     absl::string_view variable);

}  // namespace stridewise::text
