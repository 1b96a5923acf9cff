#include "core/device/cpu/jit/memory.h"

#include <algorithm>
#include <cstdlib>

#include "core/device/cpu/jit/arithmetic.h"

namespace stridewise {
namespace {

constexpr llvm::Align kUnaligned;

llvm::Value* LaneAddress(Ir& ir, const Access& access, int lane) {
  llvm::Value* offset = ir.getInt64(lane * access.stride);
  if (access.offsets != nullptr) {
    offset = ir.CreateAdd(ir.CreateExtractElement(access.offsets, lane), offset);
  }
  return ir.CreateGEP(ir.MemoryType(access.dtype), access.base, offset);
}

// Loads `lanes` lanes from `first` on as the one span that holds them.
llvm::Value* LoadSpan(Ir& ir, const Access& access, int first, int lanes) {
  llvm::Type* element = ir.MemoryType(access.dtype);
  const int active = std::min(lanes, access.active - first);
  if (active <= 0) return llvm::Constant::getNullValue(llvm::FixedVectorType::get(element, lanes));
  const auto step = static_cast<int>(std::abs(access.stride));
  const bool descends = access.stride < 0;
  llvm::Value* span = ir.CreateAlignedLoad(
      llvm::FixedVectorType::get(element, ((active - 1) * step) + 1),
      LaneAddress(ir, access, descends ? first + active - 1 : first), kUnaligned);
  return ir.Pick(span, lanes, [&](int lane) {
    if (lane >= active) return -1;
    return (descends ? active - 1 - lane : lane) * step;
  });
}

llvm::Value* LoadBits(Ir& ir, const Access& access) {
  llvm::Type* element = ir.MemoryType(access.dtype);
  if (access.lanes == 1) return ir.CreateAlignedLoad(element, access.base, kUnaligned);
  if (access.offsets == nullptr && std::abs(access.stride) <= kLongestShuffledStride) {
    // LLVM finds good shuffles within 16 bytes, and poor ones across registers.
    const int chunk = access.stride == 1
                          ? access.lanes
                          : std::min<int>(access.lanes, 16 / Info(access.dtype).bytes);
    Values chunks;
    for (int first = 0; first < access.lanes; first += chunk) {
      chunks.push_back(LoadSpan(ir, access, first, chunk));
    }
    return ir.Join(chunks);
  }
  llvm::Value* vector =
      llvm::Constant::getNullValue(llvm::FixedVectorType::get(element, access.lanes));
  for (int lane = 0; lane < access.active; ++lane) {
    llvm::Value* value = ir.CreateAlignedLoad(element, LaneAddress(ir, access, lane), kUnaligned);
    vector = ir.CreateInsertElement(vector, value, lane);
  }
  return vector;
}

}  // namespace

llvm::Value* EmitLoad(Ir& ir, const Access& access) {
  return FromMemoryForm(ir, access.dtype, LoadBits(ir, access));
}

void EmitStore(Ir& ir, const Access& access, llvm::Value* value, bool streams) {
  llvm::Value* bits = ToMemoryForm(ir, access.dtype, ir.Spread(value, access.lanes));
  if (access.lanes == 1) {
    ir.CreateAlignedStore(bits, access.base, kUnaligned);
  } else if (access.offsets != nullptr || access.stride != 1) {
    for (int lane = 0; lane < access.active; ++lane) {
      ir.CreateAlignedStore(ir.CreateExtractElement(bits, lane), LaneAddress(ir, access, lane),
                            kUnaligned);
    }
  } else if (streams && access.active * SizeOf(access.dtype) % kStreamAlignment == 0) {
    llvm::Metadata* one = llvm::ConstantAsMetadata::get(ir.getInt32(1));
    ir.CreateAlignedStore(ir.Slice(bits, 0, access.active), access.base,
                          llvm::Align(kStreamAlignment))
        ->setMetadata(llvm::LLVMContext::MD_nontemporal, llvm::MDNode::get(ir.getContext(), one));
  } else {
    ir.CreateAlignedStore(ir.Slice(bits, 0, access.active), access.base, kUnaligned);
  }
}

}  // namespace stridewise
