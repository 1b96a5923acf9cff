#include "core/tensor/tensor.h"

#include <cstring>

#include "core/status/macros.h"
#include "core/tensor/iteration.h"

namespace stridewise {
namespace {

// Pieces of this many elements keep both sides of a transposing copy in cache.
constexpr int64_t kCopyTile = int64_t{1} << 12U;
constexpr int64_t kElementsBetweenStopChecks = int64_t{1} << 22U;

template <int64_t Bytes>
void CopyRow(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step,
             int64_t count) {
  if (from_step == 1 && to_step == 1) {
    std::memcpy(to, from, count * Bytes);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + (i * to_step * Bytes), from + (i * from_step * Bytes), Bytes);
  }
}

auto* RowCopier(DType dtype) {
  switch (SizeOf(dtype)) {
    case 1:
      return CopyRow<1>;
    case 2:
      return CopyRow<2>;
    case 4:
      return CopyRow<4>;
    default:
      return CopyRow<8>;
  }
}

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
  const bool order_matters = MayOverlapItself(to.layout);
  Iteration walk = Iterate(to.layout.shape, {to.layout, from.layout});
  if (!order_matters) walk = Permute(walk, MemoryOrder(walk));
  walk = Coalesce(walk);
  const int64_t size = SizeOf(to.dtype);
  auto* const copy_row = RowCopier(to.dtype);
  const auto copy = [&](const Piece& piece) {
    ForEachRow(walk, piece, [&](const Row& row) {
      copy_row(from.buffer->data() + (row.starts[1] * size), row.steps[1],
               to.buffer->data() + (row.starts[0] * size), row.steps[0], row.count);
    });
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
