#include "core/tensor/layout.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

// The (stride, size) of each dimension longer than 1, by increasing stride.
absl::InlinedVector<std::pair<int64_t, int64_t>, 6> ByStride(const Layout& layout) {
  absl::InlinedVector<std::pair<int64_t, int64_t>, 6> dims;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.shape[d] > 1) dims.emplace_back(layout.strides[d], layout.shape[d]);
  }
  std::sort(dims.begin(), dims.end());
  return dims;
}

}  // namespace

std::string ToString(const Dims& dims) { return absl::StrCat("[", absl::StrJoin(dims, ", "), "]"); }

absl::Status CheckShape(const Dims& shape) {
  if (shape.size() > kMaxRank) {
    return Invalid("rank ", shape.size(), " is above the limit of ", kMaxRank);
  }
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) return Invalid("shape ", ToString(shape), " has a negative size");
    if (__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count) || count > kMaxElements) {
      return Invalid("the sizes of shape ", ToString(shape),
                     " overflow the limit of 2^56 elements");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLayout(const Layout& layout) {
  RETURN_IF_ERROR(CheckShape(layout.shape));
  if (layout.strides.size() != layout.shape.size()) {
    return Invalid("shape ", ToString(layout.shape), " and strides ", ToString(layout.strides),
                   " differ in length");
  }
  if (layout.offset < 0) return Invalid("offset ", layout.offset, " is negative");
  int64_t last = layout.offset;
  bool overflow = false;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.strides[d] < 0) {
      return Invalid("strides ", ToString(layout.strides), " include a negative one");
    }
    int64_t reach = 0;
    overflow = overflow || layout.strides[d] > kMaxElements ||
               __builtin_mul_overflow(std::max<int64_t>(layout.shape[d] - 1, 0), layout.strides[d],
                                      &reach) ||
               __builtin_add_overflow(last, reach, &last);
  }
  if (overflow || last >= kMaxElements) {
    return Invalid("shape ", ToString(layout.shape), " with strides ", ToString(layout.strides),
                   " and offset ", layout.offset, " overflows the limit of 2^56 elements");
  }
  return absl::OkStatus();
}

absl::Status CheckFits(const Layout& layout, DType dtype, int64_t bytes) {
  RETURN_IF_ERROR(CheckLayout(layout));
  if (Span(layout) * SizeOf(dtype) <= bytes) return absl::OkStatus();
  return Invalid("shape ", ToString(layout.shape), " with strides ", ToString(layout.strides),
                 " and offset ", layout.offset, " is out of bounds: it needs a storage of ",
                 Span(layout), " ", Name(dtype), " elements, but the storage holds ",
                 bytes / SizeOf(dtype));
}

int64_t ElementCount(const Dims& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

int64_t Span(const Layout& layout) {
  int64_t last = layout.offset;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.shape[d] == 0) return 0;
    last += (layout.shape[d] - 1) * layout.strides[d];
  }
  return last + 1;
}

Layout ContiguousLayout(const Dims& shape) {
  Layout layout{shape, Dims(shape.size())};
  int64_t stride = 1;
  for (int d = layout.rank() - 1; d >= 0; --d) {
    layout.strides[d] = stride;
    stride *= std::max<int64_t>(shape[d], 1);
  }
  return layout;
}

bool IsContiguous(const Layout& layout) {
  if (ElementCount(layout.shape) == 0) return true;
  int64_t expected = 1;
  for (int d = layout.rank() - 1; d >= 0; --d) {
    if (layout.shape[d] != 1 && layout.strides[d] != expected) return false;
    expected *= layout.shape[d];
  }
  return true;
}

bool IsDense(const Layout& layout) {
  if (ElementCount(layout.shape) == 0) return true;
  int64_t expected = 1;
  for (const auto& [stride, size] : ByStride(layout)) {
    if (stride != expected) return false;
    expected *= size;
  }
  return true;
}

bool MayOverlapItself(const Layout& layout) {
  if (ElementCount(layout.shape) == 0) return false;
  int64_t reach = 0;
  for (const auto& [stride, size] : ByStride(layout)) {
    if (stride <= reach) return true;
    reach += (size - 1) * stride;
  }
  return false;
}

}  // namespace stridewise
