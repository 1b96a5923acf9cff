// The reductions that sum exp(x - max(x)). Results are not yet rounded to the op's dtype.
#pragma once

#include "core/reference/array.h"
#include "core/reference/interval.h"
#include "core/reference/task.h"

namespace stridewise::reference {

Interval LogSumExp(Task& task, const Lane& lane);
void Softmax(Task& task, const Lane& lane, const Lane& result);
void LogSoftmax(Task& task, const Lane& lane, const Lane& result);

}  // namespace stridewise::reference
