// One end of a two-way stream of messages that carry tensors.
#pragma once

#include <utility>

#include "absl/status/statusor.h"
#include "core/status/macros.h"
#include "proto/wire/inbox.h"
#include "proto/wire/outbox.h"

namespace stridewise::wire {

// `In` and `Out` have `chunks`, and a oneof `kind` that is not set in a message that only carries
// chunks. Once Send or Receive has failed, both go on failing in the same way. Not thread-safe.
template <typename In, typename Out>
class Stream {
 public:
  Stream(Side side, Allocator& allocator) : inbox_(side, allocator), outbox_(side) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  // Has the storages of the message that was received last.
  Inbox& inbox() { return inbox_; }
  // What is added here goes with the next message that is sent.
  Outbox& outbox() { return outbox_; }
  const absl::Status& status() const { return status_; }

  // Waits for the next message that has a kind. False if the other side has no more to say.
  absl::StatusOr<bool> Receive(In& message) {
    RETURN_IF_ERROR(status_);
    absl::StatusOr<bool> received = ReceiveWithChunks(message);
    status_ = received.status();
    return received;
  }

  absl::Status Send(Out message) {
    RETURN_IF_ERROR(status_);
    status_ = SendWithChunks(std::move(message));
    return status_;
  }

 private:
  // One message as it is on the wire. Read is false at the end of the stream.
  virtual absl::StatusOr<bool> Read(In& message) = 0;
  virtual absl::Status Write(Out message) = 0;

  absl::StatusOr<bool> ReceiveWithChunks(In& message) {
    inbox_.Clear();
    bool more = true;
    do {
      ASSIGN_OR_RETURN(more, Read(message));
      if (more) RETURN_IF_ERROR(inbox_.Accept(message.chunks()));
    } while (more && message.kind_case() == In::KIND_NOT_SET);
    RETURN_IF_ERROR(inbox_.CheckComplete());
    return more;
  }

  absl::Status SendWithChunks(Out message) {
    const auto send = [this](Chunks chunks) {
      Out carrier;
      *carrier.mutable_chunks() = std::move(chunks);
      return Write(std::move(carrier));
    };
    ASSIGN_OR_RETURN(*message.mutable_chunks(), outbox_.Drain(send));
    return Write(std::move(message));
  }

  Inbox inbox_;
  Outbox outbox_;
  absl::Status status_;
};

}  // namespace stridewise::wire
