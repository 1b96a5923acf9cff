#include "core/status/stop.h"

namespace stridewise {

const StopToken& StopToken::Never() {
  static const StopToken kNever;
  return kNever;
}

absl::Status StopToken::Check() const {
  if (cancelled_.load(std::memory_order_relaxed)) {
    return absl::CancelledError("the request was cancelled");
  }
  if (deadline_ != Clock::time_point::max() && Clock::now() >= deadline_) {
    return absl::DeadlineExceededError("the deadline passed before the work was done");
  }
  return parent_ != nullptr ? parent_->Check() : absl::OkStatus();
}

}  // namespace stridewise
