// The plain meaning of a program.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/program.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"
#include "core/tensor/tensor.h"

namespace stridewise {

// Runs one op at a time in index loops, with the contract of Executable::Run. Float ops are worked
// out in f64 and rounded to their dtype.
absl::StatusOr<std::vector<Tensor>> Interpret(const Program& program,
                                              absl::Span<const BufferPtr> inputs,
                                              Allocator& allocator = DefaultAllocator(),
                                              const StopToken& stop = StopToken::Never());

}  // namespace stridewise
