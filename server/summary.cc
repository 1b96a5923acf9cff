#include "server/summary.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/status/macros.h"
#include "core/tensor/iteration.h"

namespace stridewise {
namespace {

constexpr int64_t kElementsPerPiece = int64_t{1} << 20U;

class Summarizer {
 public:
  // `piece` is contiguous.
  void Add(const Tensor& piece) {
    const int64_t size = SizeOf(piece.dtype);
    const int64_t bytes = ElementCount(piece.layout.shape) * size;
    const std::byte* data = piece.buffer->data() + (piece.layout.offset * size);
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(data), bytes);
    for (int64_t at = 0; at < bytes; at += size) Add(LoadScalar(piece.dtype, data + at).ToDouble());
  }

  v1::Summary Finish() const {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    v1::Summary summary;
    summary.set_min(finite_ == 0 ? kNan : min_);
    summary.set_max(finite_ == 0 ? kNan : max_);
    summary.set_mean(finite_ == 0 ? kNan : static_cast<double>(sum_ / finite_));
    summary.set_nan_count(nans_);
    summary.set_infinity_count(infinities_);
    summary.set_crc32(static_cast<uint32_t>(crc_));
    return summary;
  }

 private:
  void Add(double value) {
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? nans_ : infinities_);
      return;
    }
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    sum_ += value;
    ++finite_;
  }

  double min_ = std::numeric_limits<double>::infinity();
  double max_ = -std::numeric_limits<double>::infinity();
  long double sum_ = 0;  // Wide enough that no sum of doubles overflows.
  int64_t finite_ = 0;
  int64_t nans_ = 0;
  int64_t infinities_ = 0;
  uLong crc_ = 0;
};

Tensor PieceOf(Tensor tensor, const Piece& piece) {
  for (int d = 0; d < tensor.layout.rank(); ++d) {
    tensor.layout.shape[d] = piece.end[d] - piece.begin[d];
    tensor.layout.offset += piece.begin[d] * tensor.layout.strides[d];
  }
  return tensor;
}

}  // namespace

absl::StatusOr<v1::Summary> Summarize(const Tensor& tensor, Allocator& allocator,
                                      const StopToken& stop) {
  Summarizer summarizer;
  const auto add = [&](const Piece& piece) -> absl::Status {
    RETURN_IF_ERROR(stop.Check());
    ASSIGN_OR_RETURN(const Tensor part, Contiguous(PieceOf(tensor, piece), allocator, stop));
    summarizer.Add(part);
    return absl::OkStatus();
  };
  if (ElementCount(tensor.layout.shape) > 0) {
    const Piece whole{Dims(tensor.layout.rank(), 0), tensor.layout.shape};
    RETURN_IF_ERROR(SplitInOrder(whole, kElementsPerPiece, add));
  }
  return summarizer.Finish();
}

}  // namespace stridewise
