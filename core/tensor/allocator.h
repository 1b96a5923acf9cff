// Host memory for tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"

namespace stridewise {

// The bytes of one storage. `release` runs when the buffer dies.
class Buffer {
 public:
  Buffer(std::byte* data, int64_t size, std::function<void()> release)
      : data_(data), size_(size), release_(std::move(release)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release_(); }

  std::byte* data() const { return data_; }
  int64_t size() const { return size_; }

 private:
  std::byte* data_;
  int64_t size_;
  std::function<void()> release_;
};

using BufferPtr = std::shared_ptr<Buffer>;

// Thread-safe. Buffers may outlive their allocator.
class Allocator {
 public:
  // Buffers of this many bytes or more start on a 64-byte boundary.
  static constexpr int64_t kAlignedFrom = int64_t{1} << 20U;

  virtual ~Allocator() = default;

  // The bytes may be another request's: the caller overwrites all of them before any can be seen.
  // Fails with RESOURCE_EXHAUSTED, naming the budget.
  virtual absl::StatusOr<BufferPtr> Allocate(int64_t bytes) = 0;

  absl::StatusOr<BufferPtr> AllocateZeroed(int64_t bytes);
};

// The refusals of a buffer of `bytes`.
absl::Status OutOfMemory(int64_t bytes);
absl::Status OverBudget(int64_t bytes, int64_t budget, int64_t used,
                        absl::string_view what = "a tensor");

// Gives 64-byte-aligned buffers, and keeps live bytes, idle bytes and overhead together within
// `budget`. Large buffers lie on huge pages and are kept for reuse, which saves their page faults.
class BufferPool final : public Allocator {
  struct State;

 public:
  // Memory outside the pool that its budget covers too. It is taken already, so it is never
  // refused: later buffers are. Not thread-safe, and may outlive its pool.
  class Overhead {
   public:
    explicit Overhead(BufferPool& pool, int64_t bytes = 0) : state_(pool.state_) { Set(bytes); }
    Overhead(const Overhead&) = delete;
    Overhead& operator=(const Overhead&) = delete;
    ~Overhead() { Set(0); }

    void Set(int64_t bytes);
    int64_t bytes() const { return bytes_; }

   private:
    std::shared_ptr<State> state_;
    int64_t bytes_ = 0;
  };

  explicit BufferPool(int64_t budget);

  absl::StatusOr<BufferPtr> Allocate(int64_t bytes) override;
  // Keeps only the buffers within the budget.
  absl::StatusOr<BufferPtr> AllocateDespiteOverhead(int64_t bytes);

  int64_t budget() const;
  int64_t live_bytes() const;
  int64_t overhead_bytes() const;

 private:
  absl::StatusOr<BufferPtr> Allocate(int64_t bytes, bool counts_overhead);

  std::shared_ptr<State> state_;
};

// A pool for the whole process, whose budget is the machine's memory.
BufferPool& DefaultAllocator();

// For fuzzing. Each buffer is filled with a poison pattern and lies between two inaccessible pages,
// as near the later one as its alignment allows, so that an overrun faults at once.
class GuardedAllocator final : public Allocator {
 public:
  absl::StatusOr<BufferPtr> Allocate(int64_t bytes) override;
};

}  // namespace stridewise
