// Subscripts: PyTorch's basic indexing of tensors, and Python's of tuples and lists.
#pragma once

#include "absl/status/statusor.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

// start:stop:step, each of which is an integer or None.
absl::StatusOr<Slice> MakeSlice(Tracer& tracer, const Object& start, const Object& stop,
                                const Object& step);

// container[index]. Of a tensor it is a view.
absl::StatusOr<Object> GetItem(Tracer& tracer, const Object& container, const Object& index);

// container[index] = value.
absl::Status SetItem(Tracer& tracer, const Object& container, const Object& index,
                     const Object& value);

// Another tensor object with the same storage and layout, which `transpose_` changes separately.
absl::StatusOr<ValueId> NewView(Tracer& tracer, ValueId tensor);

}  // namespace stridewise::text
