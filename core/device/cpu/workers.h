// The threads of the CPU device.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/device/device.h"

namespace stridewise {

// Thread-safe. Concurrent runs share the process's one pool of threads.
class Workers {
 public:
  // At most one for each core, which is also what 0 means.
  explicit Workers(int threads);

  int threads() const { return threads_; }

  // Calls task(0) to task(count - 1) on at most `options.threads` threads, the caller's among them.
  // Checks `options.stop` between tasks, and skips the rest after any error.
  absl::Status ForEach(int64_t count, const RunOptions& options,
                       absl::FunctionRef<absl::Status(int64_t)> task) const;

 private:
  int threads_;
};

}  // namespace stridewise
