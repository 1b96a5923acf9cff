#include "tests/faults/outputs.h"

#include "core/status/macros.h"

namespace stridewise::faults {

absl::StatusOr<Tensor> CopyAs(const Tensor& tensor, DType dtype) {
  ASSIGN_OR_RETURN(Tensor copy, AllocateTensor(dtype, tensor.layout.shape, DefaultAllocator()));
  WriteElements(ReadElements(tensor), copy);
  if (dtype == tensor.dtype) copy.quantization = tensor.quantization;
  return copy;
}

absl::StatusOr<Tensor> CopyInShape(const Tensor& tensor, const Dims& shape) {
  ASSIGN_OR_RETURN(Tensor copy, CopyAs(tensor, tensor.dtype));
  copy.layout = ContiguousLayout(shape);
  return copy;
}

}  // namespace stridewise::faults
