#include "core/fuzz/profile/layout_kind.h"

namespace stridewise {

const char* Name(LayoutKind kind) {
  static constexpr std::array<const char*, kLayoutKinds.size()> kNames = {
      "contiguous", "offset", "permuted", "gapped", "broadcast", "overlapping"};
  return kNames[static_cast<size_t>(kind)];
}

LayoutKind KindOf(const Layout& layout) {
  if (IsContiguous(layout)) {
    const bool shifted = layout.offset > 0 && ElementCount(layout.shape) > 0;
    return shifted ? LayoutKind::kOffset : LayoutKind::kContiguous;
  }
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.shape[d] > 1 && layout.strides[d] == 0) return LayoutKind::kBroadcast;
  }
  if (IsDense(layout)) return LayoutKind::kPermuted;
  return MayOverlapItself(layout) ? LayoutKind::kOverlapping : LayoutKind::kGapped;
}

}  // namespace stridewise
