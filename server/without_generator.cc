// Stands in until the generator is built.
#include "core/fuzz/generate/generator.h"

namespace stridewise {

absl::Status CheckOptions(const GeneratorOptions&) { return absl::OkStatus(); }

absl::StatusOr<Program> GenerateProgram(uint64_t, uint64_t, const GeneratorOptions&) {
  return absl::FailedPreconditionError("this build has no generator");
}

}  // namespace stridewise
