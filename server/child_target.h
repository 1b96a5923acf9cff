// One of the server's devices as a target, run where it can do no harm.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "core/fuzz/target.h"
#include "core/tensor/pool_share.h"

namespace stridewise {

// A target process is started as `PROGRAM kTargetProcessFlag DEVICE`, and finds its socket here.
inline constexpr const char* kTargetProcessFlag = "--stridewise-target-process";
inline constexpr int kTargetProcessSocket = 3;

// Says that this program's main calls RunIfTargetProcess. Until then no copy of it is started,
// since the copy would do whatever the program usually does.
void AllowCopiesOfThisProgram();

// Runs trials in a child process. A crash or a hang is an answer, and the next trial gets a new
// child. A child dies with the thread that called Run, if not before.
class ChildTarget final : public Target {
 public:
  struct Options {
    std::string program;
    std::string device;
    std::chrono::milliseconds timeout{};  // For each trial.
  };

  // The answers and the child's tensors count against `memory`, which must outlive the target.
  ChildTarget(Options options, PoolShare& memory);
  ~ChildTarget() override;

  absl::StatusOr<std::vector<Answer>> Run(absl::Span<const Trial> trials,
                                          const StopToken& stop) override;

 private:
  class Child;

  // Adds an answer for each trial, or fails at the first that gets none.
  absl::Status Exchange(absl::Span<const Trial> trials, const StopToken& stop,
                        std::vector<Answer>& answers);

  Options options_;
  PoolShare& memory_;
  std::unique_ptr<Child> child_;
};

}  // namespace stridewise
