// The pieces that tensor files have in common.
#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "core/tensor/tensor.h"

namespace stridewise {

static_assert(std::endian::native == std::endian::little, "elements are written as they lie");

// Of at most 8 bytes.
inline uint64_t FromLittleEndian(absl::string_view bytes) {
  uint64_t value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

inline std::string ToLittleEndian(uint64_t value, size_t bytes) {
  return {reinterpret_cast<const char*>(&value), bytes};
}

inline int64_t PackedBytes(DType dtype, const Dims& shape) {
  return ElementCount(shape) * SizeOf(dtype);
}

// The elements of a contiguous tensor.
inline absl::string_view ElementBytes(const Tensor& tensor) {
  const int64_t bytes = PackedBytes(tensor.dtype, tensor.layout.shape);
  if (bytes == 0) return {};
  const std::byte* first = tensor.buffer->data() + (tensor.layout.offset * SizeOf(tensor.dtype));
  return {reinterpret_cast<const char*>(first), static_cast<size_t>(bytes)};
}

}  // namespace stridewise
