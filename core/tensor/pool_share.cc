#include "core/tensor/pool_share.h"

#include <utility>

#include "core/status/macros.h"
#include "core/status/retry.h"

namespace stridewise {
namespace {

// Overhead does not keep out a user who holds so little, or large ones would starve small ones.
constexpr int64_t kSmallUserBytes = int64_t{128} << 10U;

}  // namespace

absl::StatusOr<BufferPtr> PoolShare::Allocate(int64_t bytes) {
  const auto& [budget, largest_buffer, room] = limits_;
  const int64_t own = *own_bytes_;
  if (bytes > budget - own) return OverBudget(bytes, budget, own);
  if (bytes > largest_buffer) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a tensor has ", bytes, " bytes, and the limit on one is ", largest_buffer));
  }
  if (const int64_t group = *group_bytes_; bytes > budget - group) {
    return Busy(OverBudget(bytes, budget, group));
  }
  const bool gives_way = own + bytes > kSmallUserBytes && bytes <= room - OwnTotal();
  absl::StatusOr<BufferPtr> buffer =
      gives_way ? pool_.Allocate(bytes) : pool_.AllocateDespiteOverhead(bytes);
  if (absl::IsResourceExhausted(buffer.status())) return Busy(buffer.status());
  RETURN_IF_ERROR(buffer.status());
  *own_bytes_ += bytes;
  *group_bytes_ += bytes;
  std::byte* data = (*buffer)->data();
  return std::make_shared<Buffer>(
      data, bytes, [whole = *std::move(buffer), mine = own_bytes_, ours = group_bytes_] {
        *mine -= whole->size();
        *ours -= whole->size();
      });
}

absl::Status PoolShare::SetAside(int64_t bytes, absl::string_view what) {
  return Reserve(aside_, bytes, what);
}

absl::Status PoolShare::MakeRoomForRequest(int64_t bytes) {
  return bytes > request_.bytes() ? Reserve(request_, bytes, "a parsed request") : absl::OkStatus();
}

absl::Status PoolShare::Reserve(BufferPool::Overhead& part, int64_t bytes, absl::string_view what) {
  const int64_t before = part.bytes();
  part.Set(bytes);
  if (limits_.room == 0 || bytes <= kSmallUserBytes) return absl::OkStatus();
  const int64_t own = OwnTotal();
  const int64_t budget = pool_.budget();
  const int64_t excused = own > limits_.room ? budget - limits_.room : 0;
  const int64_t used = pool_.live_bytes() + pool_.overhead_bytes();
  if (used - excused <= budget) return absl::OkStatus();
  part.Set(before);
  const absl::Status refusal = OverBudget(bytes, budget, used - bytes, what);
  return own > budget ? refusal : Retryable(refusal);
}

absl::Status PoolShare::TakeRefusal() {
  const std::lock_guard lock(mutex_);
  return std::exchange(refusal_, absl::OkStatus());
}

absl::Status PoolShare::Busy(const absl::Status& refusal) {
  const std::lock_guard lock(mutex_);
  return refusal_ = Retryable(refusal);
}

}  // namespace stridewise
