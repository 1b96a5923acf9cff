#include "core/tensor/allocator.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "core/status/macros.h"
#include "core/tensor/machine.h"

namespace stridewise {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr int64_t kHugePage = int64_t{2} << 20U;
// Smaller buffers come from malloc, which reuses them well by itself.
constexpr int64_t kSmallestPooled = int64_t{64} << 10U;
constexpr int64_t kMostIdleBytes = int64_t{2} << 30U;
constexpr size_t kMostIdleBlocks = 256;
constexpr int64_t kMostFreeHeapBytes = int64_t{16} << 20U;

int64_t PageSize() { return sysconf(_SC_PAGESIZE); }

int64_t RoundUpTo(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

std::byte* MapPages(int64_t bytes, int protection) {
  void* pages = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : static_cast<std::byte*>(pages);
}

// Maps `bytes`, aligned to a huge page if they fill one.
std::byte* MapBlock(int64_t bytes) {
  if (bytes < kHugePage) return MapPages(bytes, PROT_READ | PROT_WRITE);
  std::byte* wide = MapPages(bytes + kHugePage, PROT_READ | PROT_WRITE);
  if (wide == nullptr) return nullptr;
  const auto address = reinterpret_cast<intptr_t>(wide);
  const int64_t lead = RoundUpTo(address, kHugePage) - address;
  if (lead > 0) munmap(wide, lead);
  munmap(wide + lead + bytes, kHugePage - lead);
  madvise(wide + lead, bytes, MADV_HUGEPAGE);
  return wide + lead;
}

// Accessible pages between two that are not. Small runs are kept for reuse, since mapping one takes
// longer than running a small program. Thread-safe.
class FencedPages {
 public:
  // Never destroyed, since a buffer may outlive `main`.
  static FencedPages& Shared() {
    static auto* const kPages = new FencedPages();
    return *kPages;
  }

  // Null if the system has no memory. `bytes` is a multiple of the page size.
  std::byte* Take(int64_t bytes) {
    if (const std::lock_guard lock(mutex_); idle_.contains(bytes)) {
      idle_bytes_ -= bytes + PageSize();
      return idle_.extract(idle_.lower_bound(bytes)).mapped();
    }
    std::byte* pages = MapPages(bytes + (2 * PageSize()), PROT_NONE);
    if (pages == nullptr) return nullptr;
    std::byte* first = pages + PageSize();
    if (mprotect(first, bytes, PROT_READ | PROT_WRITE) == 0) return first;
    Unmap(first, bytes);
    return nullptr;
  }

  void GiveBack(std::byte* first, int64_t bytes) {
    constexpr int64_t kLargestKept = int64_t{256} << 10U;
    constexpr int64_t kMostKeptBytes = int64_t{32} << 20U;
    if (const std::lock_guard lock(mutex_); bytes <= kLargestKept && idle_bytes_ < kMostKeptBytes) {
      idle_bytes_ += bytes + PageSize();
      idle_.emplace(bytes, first);
      return;
    }
    Unmap(first, bytes);
  }

 private:
  static void Unmap(std::byte* first, int64_t bytes) {
    munmap(first - PageSize(), bytes + (2 * PageSize()));
  }

  std::mutex mutex_;
  std::multimap<int64_t, std::byte*> idle_;  // By size, and then the oldest first.
  int64_t idle_bytes_ = 0;                   // With a page more for each, so that empty ones count.
};

}  // namespace

absl::Status OutOfMemory(int64_t bytes) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the system has no memory for a tensor of ", bytes, " bytes"));
}

absl::Status OverBudget(int64_t bytes, int64_t budget, int64_t used, absl::string_view what) {
  return absl::ResourceExhaustedError(
      absl::StrCat(what, " of ", bytes, " bytes does not fit the memory budget of ", budget,
                   " bytes, of which ", used, " are in use"));
}

absl::StatusOr<BufferPtr> Allocator::AllocateZeroed(int64_t bytes) {
  ASSIGN_OR_RETURN(BufferPtr buffer, Allocate(bytes));
  std::memset(buffer->data(), 0, bytes);
  return buffer;
}

struct BufferPool::State {
  struct Block {
    std::byte* data;
    int64_t capacity;
  };

  explicit State(int64_t limit) : budget(limit) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    for (const Block& block : idle) munmap(block.data, block.capacity);
  }

  // Unmaps the blocks that have been idle longest. The caller holds `mutex`.
  void TrimIdle() {
    const int64_t most_bytes = std::min(kMostIdleBytes, budget - live_bytes - overhead_bytes);
    while (!idle.empty() && (idle_bytes > most_bytes || idle.size() > kMostIdleBlocks)) {
      munmap(idle.front().data, idle.front().capacity);
      idle_bytes -= idle.front().capacity;
      idle.pop_front();
    }
  }

  // Counts `bytes` as live, and returns an idle block of `capacity` bytes, or null if there is
  // none.
  absl::StatusOr<std::byte*> Reserve(int64_t bytes, int64_t capacity, bool counts_overhead) {
    const std::lock_guard lock(mutex);
    if (const int64_t used = live_bytes + (counts_overhead ? overhead_bytes : 0);
        bytes > budget - used) {
      return OverBudget(bytes, budget, used);
    }
    live_bytes += bytes;
    std::byte* data = nullptr;
    const auto match = std::find_if(idle.rbegin(), idle.rend(),
                                    [&](const Block& block) { return block.capacity == capacity; });
    if (match != idle.rend()) {
      data = match->data;
      idle_bytes -= capacity;
      idle.erase(std::next(match).base());
    }
    TrimIdle();
    return data;
  }

  void Release(int64_t bytes, Block block) {
    const bool pooled = block.data != nullptr && block.capacity >= kSmallestPooled;
    if (!pooled) std::free(block.data);
    const std::lock_guard lock(mutex);
    live_bytes -= bytes;
    if (!pooled) return;
    idle.push_back(block);
    idle_bytes += block.capacity;
    TrimIdle();
  }

  // Returns whether so much overhead has ended that the heap should give its free pages back.
  bool AddOverhead(int64_t bytes) {
    const std::lock_guard lock(mutex);
    overhead_bytes += bytes;
    TrimIdle();
    recent_peak = std::max(recent_peak, overhead_bytes);
    if (recent_peak - overhead_bytes < kMostFreeHeapBytes) return false;
    recent_peak = overhead_bytes;
    return true;
  }

  const int64_t budget;
  std::mutex mutex;  // Guards the rest.
  int64_t live_bytes = 0;
  int64_t idle_bytes = 0;
  int64_t overhead_bytes = 0;
  int64_t recent_peak = 0;  // Of the overhead, since the heap last gave pages back.
  std::deque<Block> idle;   // Oldest first.
};

void BufferPool::Overhead::Set(int64_t bytes) {
  const int64_t change = bytes - std::exchange(bytes_, bytes);
  if (change != 0 && state_->AddOverhead(change)) malloc_trim(0);
}

BufferPool::BufferPool(int64_t budget) : state_(std::make_shared<State>(budget)) {}

absl::StatusOr<BufferPtr> BufferPool::Allocate(int64_t bytes) {
  return Allocate(bytes, /*counts_overhead=*/true);
}

absl::StatusOr<BufferPtr> BufferPool::AllocateDespiteOverhead(int64_t bytes) {
  return Allocate(bytes, /*counts_overhead=*/false);
}

absl::StatusOr<BufferPtr> BufferPool::Allocate(int64_t bytes, bool counts_overhead) {
  if (bytes < 0) return Invalid("a storage cannot have ", bytes, " bytes");
  const int64_t wanted = std::clamp<int64_t>(bytes, 1, int64_t{1} << 62U);
  const int64_t capacity =
      RoundUpTo(wanted, wanted > kSmallestPooled - kCacheLine ? kSmallestPooled : kCacheLine);
  ASSIGN_OR_RETURN(std::byte * data, state_->Reserve(bytes, capacity, counts_overhead));
  if (data == nullptr) {
    data = capacity >= kSmallestPooled
               ? MapBlock(capacity)
               : static_cast<std::byte*>(std::aligned_alloc(kCacheLine, capacity));
  }
  auto buffer = std::make_shared<Buffer>(data, bytes, [state = state_, bytes, data, capacity] {
    state->Release(bytes, {data, capacity});
  });
  if (data == nullptr) return OutOfMemory(bytes);
  return buffer;
}

int64_t BufferPool::budget() const { return state_->budget; }

int64_t BufferPool::live_bytes() const {
  const std::lock_guard lock(state_->mutex);
  return state_->live_bytes;
}

int64_t BufferPool::overhead_bytes() const {
  const std::lock_guard lock(state_->mutex);
  return state_->overhead_bytes;
}

BufferPool& DefaultAllocator() {
  static BufferPool pool(ThisMachine().memory_bytes);
  return pool;
}

absl::StatusOr<BufferPtr> GuardedAllocator::Allocate(int64_t bytes) {
  if (bytes < 0 || bytes > DefaultAllocator().budget()) return OutOfMemory(bytes);
  const int64_t usable = RoundUpTo(bytes, PageSize());
  std::byte* first = FencedPages::Shared().Take(usable);
  if (first == nullptr) return OutOfMemory(bytes);
  std::memset(first, 0x7B, usable);  // Large in every dtype.
  const int64_t padded = bytes >= kAlignedFrom ? RoundUpTo(bytes, kCacheLine) : bytes;
  return std::make_shared<Buffer>(first + usable - padded, bytes, [first, usable] {
    FencedPages::Shared().GiveBack(first, usable);
  });
}

}  // namespace stridewise
