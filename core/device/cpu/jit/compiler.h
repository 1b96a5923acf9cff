// Turns kernels into machine code in this process. No LLVM header is needed to use it.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/device/cpu/jit/code.h"

namespace stridewise {

struct CompiledKernel {
  KernelFunction function = nullptr;
  std::shared_ptr<const void> owner;  // The code is freed with the last copy.
};

// Thread-safe. Compiled kernels may outlive it.
class Compiler {
 public:
  static absl::StatusOr<Compiler> ForHost();

  const Host& host() const;

  // The kernels become one object file, which saves its fixed cost.
  absl::StatusOr<std::vector<CompiledKernel>> Compile(
      absl::Span<const KernelCode* const> kernels) const;

 private:
  struct Engine;
  explicit Compiler(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::shared_ptr<Engine> engine_;
};

}  // namespace stridewise
