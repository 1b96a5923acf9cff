// The storages that one side of a call is about to send.
#pragma once

#include <cstdint>
#include <map>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/tensor/tensor.h"
#include "proto/wire/inbox.h"
#include "proto/wire/tensors.h"

namespace stridewise::wire {

class Outbox {
 public:
  // `side` is the sender's.
  explicit Outbox(Side side) : step_(static_cast<int64_t>(side)) {}

  // A storage number that this call has not used.
  int64_t NewNumber() { return last_number_ += step_; }

  // Queues the whole buffer, unless it is queued already, and returns its number.
  int64_t Add(const BufferPtr& buffer);
  v1::Tensor Add(const Tensor& tensor) { return EncodeTensor(tensor, Add(tensor.buffer)); }

  int64_t queued_bytes() const;
  void Clear();

  // Empties the queue. Calls `send` with each run of `run_bytes` that fills up, and adds the rest
  // to `last`.
  absl::Status Drain(int64_t run_bytes, absl::FunctionRef<absl::Status(Chunks&)> send,
                     Chunks& last);

 private:
  int64_t step_;
  int64_t last_number_ = 0;
  std::map<BufferPtr, int64_t> queue_;  // With each buffer's number.
};

}  // namespace stridewise::wire
