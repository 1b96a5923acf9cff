#include "core/device/cpu/jit/vectors.h"

#include <numeric>

namespace stridewise {

llvm::Type* Ir::RegisterType(DType dtype) {
  if (dtype == DType::kBool) return getInt1Ty();
  return dtype == DType::kBF16 ? getFloatTy() : MemoryType(dtype);
}

llvm::Type* Ir::MemoryType(DType dtype) {
  if (dtype == DType::kF32) return getFloatTy();
  if (dtype == DType::kF64) return getDoubleTy();
  return getIntNTy(8 * SizeOf(dtype));
}

llvm::Constant* Ir::Number(Scalar value, DType dtype) {
  llvm::Type* type = RegisterType(dtype);
  if (type->isFloatingPointTy()) return llvm::ConstantFP::get(type, value.ToDouble());
  uint64_t bits = 0;
  StoreScalar(dtype, value, reinterpret_cast<std::byte*>(&bits));
  return llvm::ConstantInt::get(type, bits);
}

int Ir::Lanes(const llvm::Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector != nullptr ? static_cast<int>(vector->getNumElements()) : 1;
}

llvm::Type* Ir::TypeLike(llvm::Type* element, const llvm::Value* like) {
  return like->getType()->getWithNewType(element);
}

llvm::Value* Ir::Spread(llvm::Value* value, int lanes) {
  return lanes == 1 || value->getType()->isVectorTy() ? value : CreateVectorSplat(lanes, value);
}

llvm::Value* Ir::Pick(llvm::Value* vector, int lanes, llvm::function_ref<int(int)> pick,
                      llvm::Value* other) {
  if (!vector->getType()->isVectorTy()) vector = CreateVectorSplat(1, vector);
  const int width = Lanes(vector);
  llvm::SmallVector<int, 32> mask;
  bool is_identity = lanes == width;
  for (int lane = 0; lane < lanes; ++lane) {
    mask.push_back(pick(lane) < 0 ? width : pick(lane));
    is_identity = is_identity && mask.back() == lane;
  }
  if (is_identity) return vector;
  llvm::Value* others = other != nullptr ? CreateVectorSplat(width, other)
                                         : llvm::Constant::getNullValue(vector->getType());
  return CreateShuffleVector(vector, others, mask);
}

llvm::Value* Ir::Slice(llvm::Value* vector, int first, int lanes) {
  const int width = Lanes(vector);
  return Pick(vector, lanes, [&](int lane) { return first + lane < width ? first + lane : -1; });
}

llvm::Value* Ir::AnyLane(llvm::Value* conditions) {
  return conditions->getType()->isVectorTy() ? CreateOrReduce(conditions) : conditions;
}

llvm::Value* Ir::Join(Values vectors) {
  while (vectors.size() > 1) {
    llvm::SmallVector<int, 32> mask(size_t{2} * Lanes(vectors[0]));
    std::iota(mask.begin(), mask.end(), 0);
    Values joined;
    for (size_t k = 0; k < vectors.size(); k += 2) {
      joined.push_back(CreateShuffleVector(vectors[k], vectors[k + 1], mask));
    }
    vectors = joined;
  }
  return vectors[0];
}

llvm::BasicBlock* Ir::NewBlock() {
  return llvm::BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
}

Values Ir::Repeat(const Values& initial, llvm::function_ref<Values(const Values&)> body,
                  llvm::function_ref<llvm::Value*(const Values&)> again) {
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* head = NewBlock();
  CreateBr(head);
  SetInsertPoint(head);
  Values state;
  for (llvm::Value* value : initial) {
    llvm::PHINode* phi = CreatePHI(value->getType(), 2);
    phi->addIncoming(value, before);
    state.push_back(phi);
  }
  Values next = body(state);
  llvm::Value* condition = again(next);
  for (size_t k = 0; k < state.size(); ++k) {
    llvm::cast<llvm::PHINode>(state[k])->addIncoming(next[k], GetInsertBlock());
  }
  llvm::BasicBlock* after = NewBlock();
  CreateCondBr(condition, head, after);
  SetInsertPoint(after);
  return next;
}

Values Ir::If(llvm::Value* condition, llvm::function_ref<Values()> body, const Values& otherwise) {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    return known->isOne() ? body() : otherwise;
  }
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* taken = NewBlock();
  llvm::BasicBlock* after = NewBlock();
  CreateCondBr(condition, taken, after);
  SetInsertPoint(taken);
  Values results = body();
  taken = GetInsertBlock();
  CreateBr(after);
  SetInsertPoint(after);
  for (size_t k = 0; k < results.size(); ++k) {
    llvm::PHINode* phi = CreatePHI(results[k]->getType(), 2);
    phi->addIncoming(results[k], taken);
    phi->addIncoming(otherwise[k], before);
    results[k] = phi;
  }
  return results;
}

}  // namespace stridewise
