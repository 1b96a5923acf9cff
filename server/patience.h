// How long a stream waits for its client.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace stridewise {

// The time that a client earns by sending or taking `bytes`.
inline std::chrono::microseconds TimeEarnedBy(int64_t bytes) {
  constexpr int64_t kLeastBytesPerSecond = 64 << 10;
  return std::chrono::microseconds(std::chrono::seconds(1)) * bytes / kLeastBytesPerSecond;
}

// Between requests it waits `idle`. In the middle of a tensor, waiting uses `stall` up and bytes
// earn it back, so a client that trickles holds its memory for a bounded time too.
class Patience {
 public:
  using Duration = std::chrono::steady_clock::duration;

  Patience(std::chrono::milliseconds idle, std::chrono::milliseconds stall)
      : idle_(idle), stall_(std::min(idle, stall)), credit_(stall_) {}

  Duration left() const { return is_in_transfer_ ? credit_ : Idle(); }

  void OnWait(Duration waited) {
    if (is_in_transfer_) credit_ -= waited;
  }

  // `has_more` says that the message only carries chunks for a later one.
  void OnMessage(int64_t tensor_bytes, bool has_more) {
    credit_ = has_more ? std::min<Duration>(credit_ + TimeEarnedBy(tensor_bytes), stall_) : stall_;
    is_in_transfer_ = has_more;
    questions_ = 1;
  }

  // The last message asks for so many answers, which a client may work out before it sends any.
  void OnQuestions(int count) { questions_ = std::max(count, 1); }

  absl::Status Exhausted() const {
    return absl::DeadlineExceededError(
        is_in_transfer_
            ? absl::StrCat("a tensor's transfer fell behind 64 KiB a second by the limit of ",
                           stall_.count(), " ms")
            : absl::StrCat("the stream was idle for the limit of ", Idle().count(), " ms"));
  }

 private:
  std::chrono::milliseconds Idle() const {
    constexpr std::chrono::milliseconds kAsGoodAsForEver = std::chrono::years(1);
    return std::min(std::min(idle_, kAsGoodAsForEver) * questions_, kAsGoodAsForEver);
  }

  std::chrono::milliseconds idle_;
  std::chrono::milliseconds stall_;
  Duration credit_;
  bool is_in_transfer_ = false;
  int questions_ = 1;
};

}  // namespace stridewise
