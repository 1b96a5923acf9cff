// Ops whose indices are data. An uncertain index stands for each of its candidates.
#pragma once

#include "core/reference/task.h"

namespace stridewise::reference {

void Gather(Task& task);
void IndexSelect(Task& task);
// Where indices repeat, the interpreter keeps the last value, and a bound admits any of them.
void Scatter(Task& task);
void ScatterAdd(Task& task);
void IndexAdd(Task& task);

}  // namespace stridewise::reference
