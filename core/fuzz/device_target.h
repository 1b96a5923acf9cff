// A device in this process, as a target.
#pragma once

#include <vector>

#include "core/device/device.h"
#include "core/fuzz/target.h"

namespace stridewise {

// Storages for a run of `trial` to write. Inputs that share a storage share its copy.
absl::StatusOr<std::vector<BufferPtr>> CopyInputs(const Trial& trial, Allocator& allocator);

// The answer of a device that failed. UNIMPLEMENTED and RESOURCE_EXHAUSTED are kUnsupported.
Answer AnswerFor(const absl::Status& error);

// It cannot survive a crash or notice a hang: for that, use it in a child process.
class DeviceTarget final : public Target {
 public:
  // The inputs' copies, the outputs and scratch come from `allocator`. It and `device` must outlive
  // the target. `threads` is as in RunOptions.
  explicit DeviceTarget(Device& device, Allocator& allocator = DefaultAllocator(), int threads = 0)
      : device_(device), allocator_(allocator), threads_(threads) {}

  absl::StatusOr<std::vector<Answer>> Run(absl::Span<const Trial> trials,
                                          const StopToken& stop) override;

 private:
  absl::StatusOr<Answer> RunOne(const Trial& trial, const StopToken& stop);

  Device& device_;
  Allocator& allocator_;
  int threads_;
};

}  // namespace stridewise
