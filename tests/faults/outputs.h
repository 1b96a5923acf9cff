// Copies of an output that have the wrong metadata.
#pragma once

#include "absl/status/statusor.h"
#include "core/tensor/tensor.h"

namespace stridewise::faults {

// A contiguous copy, cast to `dtype`.
absl::StatusOr<Tensor> CopyAs(const Tensor& tensor, DType dtype);

// A contiguous copy in a shape of as many elements.
absl::StatusOr<Tensor> CopyInShape(const Tensor& tensor, const Dims& shape);

}  // namespace stridewise::faults
