#include "core/reference/interpreter.h"

#include "core/reference/memory.h"
#include "core/reference/walk.h"
#include "core/status/macros.h"

namespace stridewise {

absl::StatusOr<std::vector<Tensor>> Interpret(const Program& program,
                                              absl::Span<const BufferPtr> inputs,
                                              Allocator& allocator, const StopToken& stop) {
  Memory memory(program, inputs, /*accuracy=*/nullptr, allocator, stop);
  RETURN_IF_ERROR(Walk(program, memory, stop, [](Task&) {}));
  std::vector<Tensor> outputs;
  outputs.reserve(program.outputs.size());
  for (const ValueId id : program.outputs) {
    const Value& value = program[id];
    outputs.push_back({value.dtype, value.layout, memory.bytes(value.storage)});
  }
  return outputs;
}

}  // namespace stridewise
