// Primitives as LLVM IR.
#pragma once

#include "core/device/cpu/jit/vectors.h"
#include "core/kernel/primitive.h"

namespace stridewise {

// `from` is the dtype of the last operand, and `to` that of the result. Scalar operands are spread
// over the lanes of the others.
llvm::Value* EmitPrimitive(Ir& ir, Primitive primitive, DType from, DType to, Values operands);

// Converts between the forms that a dtype has in memory and in registers.
llvm::Value* FromMemoryForm(Ir& ir, DType dtype, llvm::Value* value);
llvm::Value* ToMemoryForm(Ir& ir, DType dtype, llvm::Value* value);

}  // namespace stridewise
