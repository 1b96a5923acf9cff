// A server's log, on stderr.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}  // namespace spdlog

namespace stridewise {

// Thread-safe.
class Log {
 public:
  enum class Level : uint8_t { kDebug, kInfo, kWarning, kError };

  // `level` is as in ServerOptions.
  static absl::StatusOr<Log> Open(const std::string& level);

  bool Shows(Level level) const;
  // Control characters are escaped, so that a client's text cannot forge a line.
  void Write(Level level, absl::string_view line) const;

 private:
  explicit Log(std::shared_ptr<spdlog::logger> logger) : logger_(std::move(logger)) {}

  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace stridewise
