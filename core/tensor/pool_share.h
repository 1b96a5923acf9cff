// One user's part of a pool that others use too.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "core/tensor/allocator.h"

namespace stridewise {

// Tells a user who wants too much from one who only came at a bad time: that refusal is retryable.
class PoolShare final : public Allocator {
 public:
  using Count = std::shared_ptr<std::atomic<int64_t>>;
  static Count NewCount() { return std::make_shared<std::atomic<int64_t>>(0); }

  struct Limits {
    int64_t budget;  // For this user's buffers, and for those of the whole group.
    int64_t largest_buffer;
    // What the pool has beside the overhead that never ends. A user who needs more would wait for
    // it in vain, and is held only to the pool's limit on buffers. With 0, only buffers count.
    int64_t room = 0;
  };

  // `pool` must outlive the share. Shares with the same `group_bytes` are a group.
  PoolShare(BufferPool& pool, const Limits& limits, Count group_bytes = NewCount())
      : pool_(pool),
        limits_(limits),
        messages_(pool),
        aside_(pool),
        request_(pool),
        group_bytes_(std::move(group_bytes)) {}

  absl::StatusOr<BufferPtr> Allocate(int64_t bytes) override;

  // Each of these two replaces its earlier figure, and must not run beside an allocation. The first
  // is for memory that is taken already. The second is refused, naming `what`, if there is no room.
  void CountMessages(int64_t bytes) { messages_.Set(bytes); }
  absl::Status SetAside(int64_t bytes, absl::string_view what);
  // Like SetAside, but the largest figure holds until the share ends, since a user may keep one
  // request while it reads others.
  absl::Status MakeRoomForRequest(int64_t bytes);

  int64_t budget_of_pool() const { return pool_.budget(); }

  // Returns and forgets the last retryable refusal of a buffer, or OK. Work that gets by without
  // some buffer can so be repeated, and its result does not depend on what others were doing.
  absl::Status TakeRefusal();

 private:
  int64_t OwnTotal() const {
    return *own_bytes_ + messages_.bytes() + aside_.bytes() + request_.bytes();
  }
  // Leaves `part` as it was if there is no room.
  absl::Status Reserve(BufferPool::Overhead& part, int64_t bytes, absl::string_view what);
  absl::Status Busy(const absl::Status& refusal);

  BufferPool& pool_;
  Limits limits_;
  BufferPool::Overhead messages_;
  BufferPool::Overhead aside_;
  BufferPool::Overhead request_;
  Count group_bytes_;
  Count own_bytes_ = NewCount();
  std::mutex mutex_;  // Guards the rest.
  absl::Status refusal_;
};

}  // namespace stridewise
