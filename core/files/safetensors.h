// .safetensors files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/files/file.h"
#include "core/tensor/tensor.h"

namespace stridewise {

// A tensor that a file's header lists.
struct SafetensorsEntry {
  std::string name;
  std::string dtype;  // As the file spells it. It may be one that cannot be read.
  Dims shape;
  int64_t offset = 0;  // From the start of the file, which holds all of `bytes`.
  int64_t bytes = 0;
  std::optional<Quantization> quantization;  // From the metadata, and not yet checked.
};

// Sorted by name.
absl::StatusOr<std::vector<SafetensorsEntry>> ListSafetensors(const InputFile& file);

absl::StatusOr<Tensor> ReadSafetensor(const InputFile& file, const SafetensorsEntry& entry,
                                      Allocator& allocator = DefaultAllocator());

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// The names are distinct. The format has no quantized dtypes, so such a tensor is a U8 or I8 one
// with "NAME.scale" and "NAME.zero_point" in the metadata, beside "stridewise.quantization": "1".
absl::Status WriteSafetensors(const std::string& path, std::vector<NamedTensor> tensors);

}  // namespace stridewise
