// The values that every correct implementation of a program must stay within.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/program.h"
#include "core/reference/accuracy.h"
#include "core/reference/array.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"

namespace stridewise::reference {

// An output that holds the positions which `node` finds in `input`, where more than one answer is
// correct. See FindImpossiblePosition.
struct UncertainPositions {
  int output = 0;
  const Node* node = nullptr;
  Array input;
};

// Refers to the program and the Accuracy that it was made from.
struct Acceptance {
  std::vector<Array> outputs;
  // For each input, its whole storage after the run: flat, once in each dtype through which the
  // program sees it. Empty if the program does not write it.
  std::vector<std::vector<Array>> input_storages;
  std::vector<UncertainPositions> uncertain_positions;
  // Whether an index or a divisor is uncertain enough that an error is correct too.
  bool may_fail = false;
};

// Walks the program over bounds. `inputs` are as Executable::Run takes them, but are not written.
// INVALID_ARGUMENT means that every correct implementation fails, and says why.
absl::StatusOr<Acceptance> Accept(const Program& program, absl::Span<const BufferPtr> inputs,
                                  const Accuracy& accuracy,
                                  Allocator& allocator = DefaultAllocator(),
                                  const StopToken& stop = StopToken::Never());

}  // namespace stridewise::reference
