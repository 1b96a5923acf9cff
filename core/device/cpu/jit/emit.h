// A kernel's loops as an LLVM function.
#pragma once

#include <string>

#include "core/device/cpu/jit/code.h"
#include "llvm/IR/Module.h"

namespace stridewise {

// Adds a KernelFunction called `name`.
void EmitKernel(const KernelCode& code, const Host& host, const std::string& name,
                llvm::Module& module);

}  // namespace stridewise
