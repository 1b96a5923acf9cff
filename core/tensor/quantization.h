// What the integers of a quantized tensor stand for.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "core/tensor/dtype.h"

namespace stridewise {

// A stored integer q means (q - zero_point) * scale. All zero unless the dtype is quantized.
// `scale` is kept as it was given, and enters arithmetic rounded to f32.
struct Quantization {
  double scale = 0;
  int32_t zero_point = 0;

  friend bool operator==(const Quantization&, const Quantization&) = default;
};

// For a quantized dtype, refuses a scale that is not a positive normal f32, and a zero point that
// the dtype cannot store. For any other, refuses all but zeros.
absl::StatusOr<Quantization> MakeQuantization(DType dtype, double scale, int64_t zero_point);
absl::Status CheckQuantization(DType dtype, const Quantization& quantization);

// "scale=0.5, zero_point=3".
std::string ToString(const Quantization& quantization);

}  // namespace stridewise
