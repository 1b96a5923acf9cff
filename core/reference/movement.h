// Where cat and stack put their operands.
#pragma once

#include "absl/functional/function_ref.h"
#include "core/reference/array.h"
#include "core/reference/task.h"

namespace stridewise::reference {

// Visits each operand that has elements, with the part of the result that it fills.
void ForEachJoinedPart(
    Task& task, absl::FunctionRef<void(ValueId id, const Array& part, const Array& place)> visit);

}  // namespace stridewise::reference
