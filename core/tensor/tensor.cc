#include "core/tensor/tensor.h"

#include "core/status/macros.h"
#include "core/tensor/copy.h"
#include "core/tensor/iteration.h"

namespace stridewise {
namespace {

// Pieces of this many elements keep both sides of a transposing copy in cache.
constexpr int64_t kCopyTile = int64_t{1} << 14U;
constexpr int64_t kElementsBetweenStopChecks = int64_t{1} << 22U;

// Calls visit(address) for each element, in logical row-major order.
template <typename Visit>
void ForEachAddress(const Tensor& tensor, const Visit& visit) {
  const Iteration walk = Coalesce(Iterate(tensor.layout.shape, {tensor.layout}));
  ForEachRow(walk, WholeOf(walk), [&](const Row& row) {
    for (int64_t i = 0; i < row.count; ++i) {
      visit(tensor.buffer->data() + ((row.starts[0] + (i * row.steps[0])) * SizeOf(tensor.dtype)));
    }
  });
}

}  // namespace

absl::StatusOr<Tensor> AllocateTensor(DType dtype, const Dims& shape, Allocator& allocator) {
  RETURN_IF_ERROR(CheckShape(shape));
  ASSIGN_OR_RETURN(BufferPtr buffer, allocator.Allocate(ElementCount(shape) * SizeOf(dtype)));
  return Tensor{dtype, ContiguousLayout(shape), std::move(buffer)};
}

absl::Status CopyElements(const Tensor& from, const Tensor& to, const StopToken& stop) {
  Iteration walk = Iterate(to.layout.shape, {to.layout, from.layout});
  const bool order_matters = MayOverlapItself(to.layout);
  walk = Coalesce(order_matters ? walk : Permute(walk, MemoryOrder(walk)));
  // A dimension of size 1 inside keeps CopyPiece from transposing, which would change the order.
  if (order_matters && walk.rank() > 1) {
    walk.shape.push_back(1);
    for (Iteration::Operand& operand : walk.operands) operand.strides.push_back(0);
  }
  const auto copy = [&](const Piece& piece) {
    CopyPiece(walk, piece, SizeOf(to.dtype), from.buffer->data(), to.buffer->data());
    return absl::OkStatus();
  };
  if (order_matters || IsContiguous(walk)) {
    return SplitInOrder(WholeOf(walk), kElementsBetweenStopChecks, [&](const Piece& piece) {
      RETURN_IF_ERROR(stop.Check());
      return copy(piece);
    });
  }
  return SplitIntoTiles(WholeOf(walk), kElementsBetweenStopChecks, [&](const Piece& piece) {
    RETURN_IF_ERROR(stop.Check());
    return SplitIntoTiles(piece, kCopyTile, copy);
  });
}

absl::StatusOr<Tensor> Contiguous(const Tensor& tensor, Allocator& allocator,
                                  const StopToken& stop) {
  if (IsContiguous(tensor.layout)) return tensor;
  ASSIGN_OR_RETURN(Tensor copy, AllocateTensor(tensor.dtype, tensor.layout.shape, allocator));
  copy.quantization = tensor.quantization;
  RETURN_IF_ERROR(CopyElements(tensor, copy, stop));
  return copy;
}

std::vector<Scalar> ReadElements(const Tensor& tensor) {
  std::vector<Scalar> values;
  values.reserve(ElementCount(tensor.layout.shape));
  ForEachAddress(tensor, [&](std::byte* at) { values.push_back(LoadScalar(tensor.dtype, at)); });
  return values;
}

void WriteElements(absl::Span<const Scalar> values, const Tensor& tensor) {
  const Scalar* next = values.data();
  ForEachAddress(tensor, [&](std::byte* at) { StoreScalar(tensor.dtype, *next++, at); });
}

}  // namespace stridewise
