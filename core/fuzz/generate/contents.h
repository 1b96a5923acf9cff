// The values of generated inputs.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/generate/template.h"
#include "core/tensor/allocator.h"
#include "core/tensor/layout.h"

namespace stridewise {

// The storage of an input. Its elements meet `need`, whose bound is a constant. Storage that no
// element covers holds a value that would show in any result.
absl::StatusOr<BufferPtr> DrawContents(DType dtype, const Layout& layout, const Need& need,
                                       Taste taste, ValueClass values, Random& random);

}  // namespace stridewise
