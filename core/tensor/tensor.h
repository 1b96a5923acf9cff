// A strided view of a buffer.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"
#include "core/tensor/dtype.h"
#include "core/tensor/layout.h"
#include "core/tensor/quantization.h"
#include "core/tensor/scalar.h"

namespace stridewise {

// CheckFits(layout, dtype, buffer->size()) holds. Copies share the buffer, and two tensors alias
// exactly when their buffers are the same object.
struct Tensor {
  DType dtype = DType::kF32;
  Layout layout;
  BufferPtr buffer;
  Quantization quantization;
};

// A contiguous tensor whose elements are yet to be written.
absl::StatusOr<Tensor> AllocateTensor(DType dtype, const Dims& shape, Allocator& allocator);

// Copies the elements, bit for bit. The dtypes and shapes are equal and the buffers differ. Where
// `to` overlaps itself, the last element in row-major order wins.
absl::Status CopyElements(const Tensor& from, const Tensor& to,
                          const StopToken& stop = StopToken::Never());

// `tensor` itself if it is contiguous, at any offset; else a contiguous copy.
absl::StatusOr<Tensor> Contiguous(const Tensor& tensor, Allocator& allocator,
                                  const StopToken& stop = StopToken::Never());

// The elements in logical row-major order.
std::vector<Scalar> ReadElements(const Tensor& tensor);
// Casts and stores one value for each element, in logical row-major order.
void WriteElements(absl::Span<const Scalar> values, const Tensor& tensor);

}  // namespace stridewise
