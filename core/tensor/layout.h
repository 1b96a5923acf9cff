// How a tensor's elements lie in its storage.
#pragma once

#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "core/tensor/dtype.h"

namespace stridewise {

using Dims = absl::InlinedVector<int64_t, 6>;

// A set of dimensions fits in the bits of a uint64_t.
inline constexpr int kMaxRank = 64;
// No shape and no storage is larger, so sums and small multiples of sizes cannot overflow.
inline constexpr int64_t kMaxElements = int64_t{1} << 56U;

// Element i is at storage index offset + sum(i[d] * strides[d]), counted in elements.
struct Layout {
  Dims shape;
  Dims strides;
  int64_t offset = 0;

  int rank() const { return static_cast<int>(shape.size()); }
  friend bool operator==(const Layout&, const Layout&) = default;
};

// "[2, 3]".
std::string ToString(const Dims& dims);

// Refuses negative sizes, a rank above kMaxRank, and nonzero sizes that multiply past kMaxElements.
absl::Status CheckShape(const Dims& shape);
// CheckShape; also refuses negative strides or offset, and a span past kMaxElements. The functions
// below take layouts that pass.
absl::Status CheckLayout(const Layout& layout);
// CheckLayout; also refuses a layout that leaves a storage of `bytes`.
absl::Status CheckFits(const Layout& layout, DType dtype, int64_t bytes);

int64_t ElementCount(const Dims& shape);

// The elements that a storage needs: 0 if the tensor is empty, else its last index + 1.
int64_t Span(const Layout& layout);

// Row-major, at offset 0. A size of 0 counts as 1 in the strides, as in PyTorch.
Layout ContiguousLayout(const Dims& shape);

// Empty, or strides[d] == product(shape[d + 1:]) wherever shape[d] > 1.
bool IsContiguous(const Layout& layout);

// Contiguous under some order of the dimensions: no gaps and no overlap.
bool IsDense(const Layout& layout);

// False only if all elements have distinct places: in stride order, each stride exceeds the reach
// of the dimensions before it. Interleaved layouts that happen not to collide give true.
bool MayOverlapItself(const Layout& layout);

}  // namespace stridewise
