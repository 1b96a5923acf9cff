// Loops and scratch memory for work that can be stopped or can fail at any point.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"

namespace stridewise::reference {

// Remembers the first failure. From then on every loop over UpTo ends at once, so the code between
// needs no checks, and its results are discarded.
class Effort {
 public:
  class Counter;

  Effort(Allocator& allocator, const StopToken& stop) : allocator_(allocator), stop_(stop) {}

  const absl::Status& status() const { return status_; }
  void Fail(const absl::Status& status);

  // 0, 1, ..., count - 1, polling the stop token.
  Counter UpTo(int64_t count);

  // Counts the steps of a loop that is too tight to poll.
  void Charge(int64_t steps) { steps_until_poll_ -= steps; }

  // Uninitialized, and alive as long as this is. Empty after a failure.
  template <typename T>
  absl::Span<T> Scratch(int64_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    std::byte* bytes = AllocateScratch(count, sizeof(T));
    return {reinterpret_cast<T*>(bytes), bytes == nullptr ? 0 : static_cast<size_t>(count)};
  }

 private:
  static constexpr int64_t kStepsBetweenPolls = 1 << 14;

  bool MayGoOn() { return --steps_until_poll_ > 0 || Poll(); }
  bool Poll();
  std::byte* AllocateScratch(int64_t count, int64_t element_bytes);

  Allocator& allocator_;
  const StopToken& stop_;
  absl::Status status_;
  int64_t steps_until_poll_ = kStepsBetweenPolls;
  std::vector<BufferPtr> scratch_;
};

// A range, and its own iterator.
class Effort::Counter {
 public:
  Counter(Effort& effort, int64_t count) : effort_(effort), count_(count) {}

  Counter begin() const { return *this; }
  int64_t end() const { return count_; }

  int64_t operator*() const { return next_; }
  void operator++() { ++next_; }
  bool operator!=(int64_t end) const { return next_ < end && effort_.MayGoOn(); }

 private:
  Effort& effort_;
  int64_t count_;
  int64_t next_ = 0;
};

inline Effort::Counter Effort::UpTo(int64_t count) { return {*this, count}; }

// Allocates `count` elements; a size that overflows is RESOURCE_EXHAUSTED like any other.
absl::StatusOr<BufferPtr> AllocateElements(Allocator& allocator, int64_t count,
                                           int64_t element_bytes);

}  // namespace stridewise::reference
