// Messages between a server and its child: each is a 32-bit little-endian length and its bytes.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/status/macros.h"
#include "core/status/stop.h"
#include "proto/wire/stream.h"

namespace stridewise {

// Owns one end of a connected socket. A peer that has gone is UNAVAILABLE.
class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  absl::StatusOr<std::string> ReadFrame(const StopToken& stop) const;
  absl::Status WriteFrame(const std::string& frame, const StopToken& stop) const;

 private:
  absl::Status ReadAll(char* data, size_t size, const StopToken& stop) const;
  absl::Status WriteAll(const char* data, size_t size, const StopToken& stop) const;
  // After a call that moved no bytes and returned `result`, waits a little for `events`.
  absl::Status Await(ptrdiff_t result, int events, const StopToken& stop) const;

  int descriptor_;
};

template <typename In, typename Out>
class SocketStream final : public wire::Stream<In, Out> {
 public:
  SocketStream(int descriptor, wire::Side side, Allocator& allocator)
      : wire::Stream<In, Out>(side, allocator), socket_(descriptor) {}

  // Sending and receiving end early when `stop` fires. It must last until the next one is set.
  void set_stop(const StopToken& stop) { stop_ = &stop; }

 private:
  absl::StatusOr<bool> Read(In& message) override {
    ASSIGN_OR_RETURN(const std::string frame, socket_.ReadFrame(*stop_));
    if (!message.ParseFromString(frame)) return absl::DataLossError("a message is malformed");
    return true;
  }

  absl::Status Write(Out message) override {
    return socket_.WriteFrame(message.SerializeAsString(), *stop_);
  }

  Socket socket_;
  const StopToken* stop_ = &StopToken::Never();
};

}  // namespace stridewise
