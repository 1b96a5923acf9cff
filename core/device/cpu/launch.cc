#include "core/device/cpu/launch.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/tensor/copy.h"

namespace stridewise {
namespace {

constexpr int64_t kBytesPerCopyTask = int64_t{1} << 20U;

// Integers, because a kernel's buffer may start outside the memory that it is used to reach.
using Addresses = absl::InlinedVector<uintptr_t, 16>;

// Fills a tile with the operand's part of `piece`, and returns the tile's address for the kernel.
uintptr_t FillTile(const Staging& staging, Piece piece, const std::byte* operand, std::byte* tile) {
  const Dims& strides = staging.walk.operands[0].strides;
  // CopyPiece wants the tile's contiguous dimension last.
  Dims order;
  for (int d = 0; d < staging.walk.rank(); ++d) {
    if (strides[d] == 0) piece.end[d] = piece.begin[d] + 1;
    if (strides[d] != 1) order.push_back(d);
  }
  order.push_back(std::find(strides.begin(), strides.end(), 1) - strides.begin());
  Iteration walk = Permute(staging.walk, order);
  const int64_t first =
      std::inner_product(strides.begin(), strides.end(), piece.begin.begin(), int64_t{0});
  walk.operands[0].offset = -first;
  Piece permuted;
  for (const int64_t d : order) {
    permuted.begin.push_back(piece.begin[d]);
    permuted.end.push_back(piece.end[d]);
  }
  CopyPiece(walk, permuted, staging.element_bytes, operand, tile);
  return reinterpret_cast<uintptr_t>(tile) - (first * staging.element_bytes);
}

void Invoke(KernelFunction function, const Addresses& addresses, const Piece& piece,
            bool continues) {
  absl::InlinedVector<int64_t, 16> ranges;
  for (size_t d = 0; d < piece.begin.size(); ++d) {
    ranges.push_back(piece.begin[d]);
    ranges.push_back(piece.end[d]);
  }
  function(addresses.data(), ranges.data(), continues ? 1 : 0);
}

// Goes through the reduced dimensions of `piece` a few rows at a time.
absl::Status InvokeByRows(const Pass& pass, KernelFunction function, const Addresses& addresses,
                          Piece piece) {
  const int rank = pass.reduced_rank;
  const Piece reduced{{piece.begin.end() - rank, piece.begin.end()},
                      {piece.end.end() - rank, piece.end.end()}};
  return SplitInOrder(reduced, pass.rows_per_call, [&](const Piece& rows) {
    std::copy(rows.begin.begin(), rows.begin.end(), piece.begin.end() - rank);
    std::copy(rows.end.begin(), rows.end.end(), piece.end.end() - rank);
    Invoke(function, addresses, piece, rows.begin != reduced.begin);
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status RunPass(const Pass& pass, KernelFunction function, const Launch& launch) {
  const Dims& counts = pass.grid.counts();
  const int64_t slots = ElementCount({counts.end() - pass.reduced_rank, counts.end()});
  return launch.workers.ForEach(pass.grid.size(), launch.options, [&](int64_t task) {
    const Piece piece = pass.grid[task];
    Addresses addresses;
    for (const auto& [buffer, offset, slot_bytes] : pass.bindings) {
      addresses.push_back(reinterpret_cast<uintptr_t>(launch.Data(buffer)) + offset +
                          (task % slots * slot_bytes));
    }
    absl::InlinedVector<BufferPtr, 2> tiles;
    for (const Staging& staging : pass.stagings) {
      absl::StatusOr<BufferPtr> tile = launch.options.allocator->Allocate(staging.tile_bytes);
      if (!tile.ok()) return tile.status();
      const Binding& operand = pass.bindings[staging.binding];
      addresses[staging.binding] =
          FillTile(staging, piece, launch.Data(operand.buffer) + operand.offset, (*tile)->data());
      tiles.push_back(*std::move(tile));
    }
    if (pass.rows_per_call > 0) return InvokeByRows(pass, function, addresses, piece);
    Invoke(function, addresses, piece, false);
    return absl::OkStatus();
  });
}

absl::Status RunAction(const CopyAction& copy, const Launch& launch) {
  const Grid grid({copy.bytes}, {64}, kBytesPerCopyTask);
  return launch.workers.ForEach(grid.size(), launch.options, [&](int64_t task) {
    const Piece piece = grid[task];
    std::memcpy(launch.Data(copy.to) + piece.begin[0], launch.Data(copy.from) + piece.begin[0],
                piece.ElementCount());
    return absl::OkStatus();
  });
}

}  // namespace stridewise
