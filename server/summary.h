// What is sent in place of a tensor's elements, on request.
#pragma once

#include "absl/status/statusor.h"
#include "core/status/stop.h"
#include "core/tensor/tensor.h"
#include "stridewise/v1/tensor.pb.h"

namespace stridewise {

// Takes at most 8 MiB from `allocator`, however large the tensor.
absl::StatusOr<v1::Summary> Summarize(const Tensor& tensor, Allocator& allocator,
                                      const StopToken& stop);

}  // namespace stridewise
