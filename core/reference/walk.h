// The walk over a program's nodes that the interpreter and the oracle share.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/program/program.h"
#include "core/reference/memory.h"
#include "core/reference/task.h"
#include "core/status/stop.h"

namespace stridewise::reference {

// Runs each node on `memory`, and frees storages as they die; those of inputs and outputs stay.
// `inspect` sees each finished task while its operands are still as it read them.
absl::Status Walk(const Program& program, Memory& memory, const StopToken& stop,
                  absl::FunctionRef<void(Task&)> inspect);

}  // namespace stridewise::reference
