// The numbers among a generated call's arguments.
#pragma once

#include "core/fuzz/generate/palette.h"
#include "core/ops/op.h"
#include "core/tensor/quantization.h"
#include "core/tensor/scalar.h"

namespace stridewise {

// From the range that `param` names.
int64_t DrawInteger(const Param& param, Random& random);

// For a parameter of kind kNumber or kTensorOrNumber, in a call that computes in `dtype`.
Scalar DrawNumber(const Op& op, const Param& param, DType dtype, const Setting& setting);

// None unless `dtype` is quantized.
Quantization DrawQuantization(DType dtype, Random& random);

}  // namespace stridewise
