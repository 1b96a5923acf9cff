// Tensors, quantities and tables as text for a person.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/tensor/tensor.h"

namespace stridewise::cli {

// The elements in nested brackets and aligned columns. Past a thousand of them, only the ends of
// each dimension are shown. Ends with a newline.
std::string FormatTensor(const Tensor& tensor);

// "512 B", "1.5 MiB".
std::string FormatBytes(int64_t bytes);
// "12.3 us", "4.56 ms", "1.20 s".
std::string FormatSeconds(double seconds);
// "1 kernel", "2 kernels".
std::string FormatCount(int64_t count, absl::string_view noun);

// Rows of cells, in columns that are aligned on the left. Each line is indented by two.
std::string FormatTable(const std::vector<std::vector<std::string>>& rows);

}  // namespace stridewise::cli
