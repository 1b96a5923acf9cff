// What the fuzzer tests: anything that can be asked to run programs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/program.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"
#include "core/tensor/tensor.h"

namespace stridewise {

// A program and one set of values for it.
struct Trial {
  const Program* program = nullptr;
  // The storage of each input, as Executable::Run takes them, except that these are never written:
  // a target runs on copies.
  std::vector<BufferPtr> inputs;
};

enum class Outcome : uint8_t { kFinished, kError, kCrash, kHang, kUnsupported };

// What a target did with a trial.
struct Answer {
  Outcome outcome = Outcome::kFinished;
  std::string message;  // Why it did not finish.

  std::vector<Tensor> outputs;
  // Whether the outputs' strides and offsets, and which of them share a buffer with each other or
  // with `inputs`, are the target's own. If not, only their dtypes, shapes and elements are judged.
  bool has_layouts = false;
  // The storage of each input after the run; empty if the target cannot tell.
  std::vector<BufferPtr> inputs;
};

class Target {
 public:
  virtual ~Target() = default;

  // One answer for each trial, in order. A target that fails on a program says so in its answer.
  // An error status means that no more can be asked: `stop` fired, or the target is out of reach.
  virtual absl::StatusOr<std::vector<Answer>> Run(absl::Span<const Trial> trials,
                                                  const StopToken& stop) = 0;
};

}  // namespace stridewise
