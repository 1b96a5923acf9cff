// Transcendental functions. The f32 exp, log, tanh and erf are inlined, within 2 ulp; the others
// call SLEEF's 1-ulp vector functions. A value gives the same result in any lane of any width.
#pragma once

#include "core/device/cpu/jit/vectors.h"
#include "core/kernel/primitive.h"

namespace stridewise {

// `y` is the second operand of kPow and kAtan2.
llvm::Value* EmitMathFunction(Ir& ir, Primitive primitive, llvm::Value* x, llvm::Value* y);

}  // namespace stridewise
