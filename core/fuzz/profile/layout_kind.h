// The ways in which a layout can be hard for a kernel.
#pragma once

#include <array>
#include <cstdint>

#include "core/tensor/layout.h"

namespace stridewise {

enum class LayoutKind : uint8_t {
  kContiguous,   // Row-major from the start of its storage.
  kOffset,       // Row-major from further on.
  kPermuted,     // Dense, in another order of the dimensions.
  kGapped,       // Its elements leave places out.
  kBroadcast,    // A stride of zero repeats elements.
  kOverlapping,  // Other strides may name a place twice.
};

inline constexpr auto kLayoutKinds =
    std::to_array({LayoutKind::kContiguous, LayoutKind::kOffset, LayoutKind::kPermuted,
                   LayoutKind::kGapped, LayoutKind::kBroadcast, LayoutKind::kOverlapping});

// "contiguous", "offset" and so on.
const char* Name(LayoutKind kind);

// The last kind that applies, except that any stride of zero makes it kBroadcast. Dimensions of one
// element do not count, and an empty tensor is contiguous.
LayoutKind KindOf(const Layout& layout);

}  // namespace stridewise
