// LLVM values that are scalars or vectors of any width.
#pragma once

#include "core/device/cpu/jit/code.h"
#include "core/tensor/dtype.h"
#include "core/tensor/scalar.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/IRBuilder.h"

namespace stridewise {

using Values = llvm::SmallVector<llvm::Value*, 4>;

// In registers a bool is an i1, an f16 is its bits, and a bf16 is the f32 of the same value.
class Ir : public llvm::IRBuilder<> {
 public:
  Ir(llvm::LLVMContext& context, const Host& host) : IRBuilder(context), host_(host) {}

  const Host& host() const { return host_; }

  llvm::Type* RegisterType(DType dtype);
  llvm::Type* MemoryType(DType dtype);
  llvm::Constant* Number(Scalar value, DType dtype);

  // 1 for a scalar.
  static int Lanes(const llvm::Value* value);
  // `element`, with the lanes of `like`.
  static llvm::Type* TypeLike(llvm::Type* element, const llvm::Value* like);

  // Repeats a scalar; a vector must have `lanes` already.
  llvm::Value* Spread(llvm::Value* value, int lanes);
  // Lane i is lane pick(i) of `vector`, or the scalar `other` where that is negative. By default
  // `other` is zero.
  llvm::Value* Pick(llvm::Value* vector, int lanes, llvm::function_ref<int(int)> pick,
                    llvm::Value* other = nullptr);
  // `lanes` lanes from `first` on, with zeros past the end.
  llvm::Value* Slice(llvm::Value* vector, int first, int lanes);
  llvm::Value* AnyLane(llvm::Value* conditions);
  // Joins a power of two of equal vectors.
  llvm::Value* Join(Values vectors);

  // do { state = body(state) } while (again(state)). Returns the last state.
  Values Repeat(const Values& initial, llvm::function_ref<Values(const Values&)> body,
                llvm::function_ref<llvm::Value*(const Values&)> again);
  // condition ? body() : otherwise.
  Values If(llvm::Value* condition, llvm::function_ref<Values()> body, const Values& otherwise);

 private:
  llvm::BasicBlock* NewBlock();

  const Host& host_;
};

}  // namespace stridewise
