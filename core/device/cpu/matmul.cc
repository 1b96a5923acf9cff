// Large products, as tiles for BLAS. Our own threads share out the tiles, so that a request's
// thread limit and deadline hold, and the bits do not depend on the number of threads.
#include <cblas.h>

#include <algorithm>
#include <mutex>

#include "core/device/cpu/launch.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

constexpr int64_t kLeastTileSide = 64;
constexpr int64_t kTileSide = 512;
// Products are taken this deep at a time, with a look at the deadline in between.
constexpr int64_t kTileDepth = 4096;
constexpr int64_t kLeastProductsPerTask = int64_t{1} << 21U;
constexpr int64_t kWantedTasks = 8;

// One operand as BLAS wants it described.
struct Matrices {
  Matrices(const Strided& operand, const Launch& launch)
      : layout(operand.layout), data(launch.Data(operand.source)) {
    const int64_t row_stride = layout.strides[layout.rank() - 2];
    const bool by_rows = layout.strides.back() == 1 && row_stride >= layout.shape.back();
    order = by_rows ? CblasNoTrans : CblasTrans;
    pitch = static_cast<int>(by_rows ? row_stride : layout.strides.back());
  }

  template <typename T>
  const T* At(Dims index, int64_t row, int64_t column) const {
    index.end()[-2] = row;
    index.back() = column;
    int64_t offset = layout.offset;
    for (int d = 0; d < layout.rank(); ++d) offset += index[d] * layout.strides[d];
    return reinterpret_cast<const T*>(data) + offset;
  }

  const Layout& layout;
  const std::byte* data;
  CBLAS_TRANSPOSE order;
  int pitch;
};

// Tiles as large as leave several tasks, since each packs its operands afresh.
Grid TilesOf(const Dims& shape, int64_t depth) {
  Dims granules(shape.size(), 1);
  Grid grid;
  for (int64_t side = kTileSide; side >= kLeastTileSide && grid.size() < kWantedTasks; side /= 2) {
    granules.end()[-2] = granules.back() = side;
    grid = Grid(shape, granules, std::max(side * side / 2, kLeastProductsPerTask / depth));
  }
  return grid;
}

template <typename T, typename Gemm>
absl::Status Multiply(const MatmulAction& matmul, const Launch& launch, Gemm gemm) {
  const Matrices left(matmul.left, launch);
  const Matrices right(matmul.right, launch);
  const int64_t depth = left.layout.shape.back();
  Dims shape = left.layout.shape;
  shape.back() = right.layout.shape.back();
  const Grid tiles = TilesOf(shape, depth);
  const Layout result = ContiguousLayout(shape);
  const auto multiply = [&](const Piece& tile, const Dims& at) -> absl::Status {
    T* target = reinterpret_cast<T*>(launch.Data(matmul.result));
    for (int d = 0; d < result.rank(); ++d) target += at[d] * result.strides[d];
    const int64_t row = at.end()[-2];
    const int64_t column = at.back();
    for (int64_t k = 0; k < depth; k += kTileDepth) {
      RETURN_IF_ERROR(launch.options.stop->Check());
      gemm(CblasRowMajor, left.order, right.order, static_cast<int>(tile.end.end()[-2] - row),
           static_cast<int>(tile.end.back() - column),
           static_cast<int>(std::min(kTileDepth, depth - k)), T{1}, left.At<T>(at, row, k),
           left.pitch, right.At<T>(at, k, column), right.pitch, k == 0 ? T{0} : T{1}, target,
           static_cast<int>(shape.back()));
    }
    return absl::OkStatus();
  };
  return launch.workers.ForEach(tiles.size(), launch.options, [&](int64_t task) {
    const Piece tile = tiles[task];
    Piece corners = tile;  // One point for each matrix of the batch.
    for (int d = result.rank() - 2; d < result.rank(); ++d) corners.end[d] = corners.begin[d] + 1;
    return SplitInOrder(corners, 1, [&](const Piece& one) { return multiply(tile, one.begin); });
  });
}

}  // namespace

absl::Status RunAction(const MatmulAction& matmul, const Launch& launch) {
  static std::once_flag once;
  std::call_once(once, [] { openblas_set_num_threads(1); });
  return matmul.dtype == DType::kF32 ? Multiply<float>(matmul, launch, cblas_sgemm)
                                     : Multiply<double>(matmul, launch, cblas_dgemm);
}

}  // namespace stridewise
