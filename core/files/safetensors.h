// .safetensors files.
#pragma once

#include <cstdint>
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
};

// Sorted by name.
absl::StatusOr<std::vector<SafetensorsEntry>> ListSafetensors(const InputFile& file);

absl::StatusOr<Tensor> ReadSafetensor(const InputFile& file, const SafetensorsEntry& entry,
                                      Allocator& allocator = DefaultAllocator());

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// The names are distinct.
absl::Status WriteSafetensors(const std::string& path, std::vector<NamedTensor> tensors);

}  // namespace stridewise
