// Cooperative cancellation and deadlines.
#pragma once

#include <atomic>
#include <chrono>

#include "absl/status/status.h"

namespace stridewise {

// Tells long work to end early. Work polls it every few milliseconds. Thread-safe.
class StopToken {
 public:
  using Clock = std::chrono::steady_clock;

  StopToken() = default;
  // Also stops when `parent` does, which must outlive this token.
  explicit StopToken(Clock::time_point deadline, const StopToken* parent = nullptr)
      : deadline_(deadline), parent_(parent) {}

  // A token that never stops.
  static const StopToken& Never();

  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  // OK while the work may go on; then CANCELLED or DEADLINE_EXCEEDED.
  absl::Status Check() const;

 private:
  std::atomic<bool> cancelled_ = false;
  Clock::time_point deadline_ = Clock::time_point::max();
  const StopToken* parent_ = nullptr;
};

}  // namespace stridewise
