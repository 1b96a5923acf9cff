#include "server/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdint>

namespace stridewise {

static_assert(std::endian::native == std::endian::little);

Socket::~Socket() { close(descriptor_); }

absl::StatusOr<std::string> Socket::ReadFrame(const StopToken& stop) const {
  uint32_t length = 0;
  RETURN_IF_ERROR(ReadAll(reinterpret_cast<char*>(&length), sizeof length, stop));
  if (length > wire::kMaxMessageBytes) return absl::DataLossError("a message is too long");
  std::string frame(length, '\0');
  RETURN_IF_ERROR(ReadAll(frame.data(), length, stop));
  return frame;
}

absl::Status Socket::WriteFrame(const std::string& frame, const StopToken& stop) const {
  if (frame.size() > wire::kMaxMessageBytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a message may have at most ", wire::kMaxMessageBytes, " bytes"));
  }
  const auto length = static_cast<uint32_t>(frame.size());
  // In one write, so that the reader is woken once.
  const std::string bytes =
      absl::StrCat(absl::string_view(reinterpret_cast<const char*>(&length), sizeof length), frame);
  return WriteAll(bytes.data(), bytes.size(), stop);
}

absl::Status Socket::ReadAll(char* data, size_t size, const StopToken& stop) const {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = recv(descriptor_, data + done, size - done, MSG_DONTWAIT);
    if (moved > 0) {
      done += moved;
    } else {
      RETURN_IF_ERROR(Await(moved, POLLIN, stop));
    }
  }
  return absl::OkStatus();
}

absl::Status Socket::WriteAll(const char* data, size_t size, const StopToken& stop) const {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = send(descriptor_, data + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved > 0) {
      done += moved;
    } else {
      RETURN_IF_ERROR(Await(moved, POLLOUT, stop));
    }
  }
  return absl::OkStatus();
}

absl::Status Socket::Await(ptrdiff_t result, int events, const StopToken& stop) const {
  constexpr int kStopPollMilliseconds = 20;
  if (result == 0 || (errno != EAGAIN && errno != EINTR)) {
    return absl::UnavailableError("the other process hung up");
  }
  RETURN_IF_ERROR(stop.Check());
  pollfd request{.fd = descriptor_, .events = static_cast<int16_t>(events)};
  poll(&request, 1, kStopPollMilliseconds);
  return absl::OkStatus();
}

}  // namespace stridewise
