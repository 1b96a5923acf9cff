// Ops on quantized tensors, whose elements are read and written as their stored integers.
#pragma once

#include "core/reference/task.h"

namespace stridewise::reference {

// Does a task whose operand dtype is quantized, if its op does arithmetic on what the integers
// stand for. Otherwise it quantizes the number or f32 tensor that the op stores, if there is one,
// and returns false: the op's own family then moves or picks the integers as it would any others.
bool ComputeOnQuantized(Task& task);

}  // namespace stridewise::reference
