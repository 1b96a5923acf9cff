#include "core/reference/interpreter.h"

#include "core/reference/memory.h"
#include "core/reference/walk.h"
#include "core/status/macros.h"

namespace stridewise {

absl::StatusOr<std::vector<Tensor>> Interpret(const Program& program,
                                              absl::Span<const BufferPtr> inputs,
                                              Allocator& allocator, const StopToken& stop) {
  reference::Memory memory(program, inputs, /*accuracy=*/nullptr, allocator, stop);
  RETURN_IF_ERROR(reference::Walk(program, memory, stop, [](reference::Task&) {}));
  return memory.Outputs();
}

}  // namespace stridewise
