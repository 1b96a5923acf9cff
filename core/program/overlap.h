// Which writes have one well-defined outcome.
#pragma once

#include "absl/status/status.h"
#include "core/program/program.h"
#include "core/tensor/layout.h"

namespace stridewise {

// Whether two elements of `layout` lie in one place. Exact up to 65,536 elements; above that, it is
// MayOverlapItself.
bool OverlapsItself(const Layout& layout);

// Whether the two lie in one storage, and the bytes from the first to the last element of one meet
// those of the other.
bool SpansMeet(const Value& a, const Value& b);

// Refuses a `source` that covers some of the bytes of `target` in another arrangement. As in
// PyTorch, this is checked only if both are dense; otherwise all of the source is read first.
absl::Status CheckNoPartialOverlap(const Value& target, const Value& source);

}  // namespace stridewise
