#include "server/log.h"

#include <array>

#include "absl/strings/escaping.h"
#include "core/status/macros.h"
#include "spdlog/logger.h"
#include "spdlog/sinks/stdout_color_sinks.h"

namespace stridewise {
namespace {

spdlog::level::level_enum SpdlogLevel(Log::Level level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

}  // namespace

absl::StatusOr<Log> Log::Open(const std::string& level) {
  const spdlog::level::level_enum threshold = spdlog::level::from_str(level);
  if (threshold == spdlog::level::off && level != "off") {
    return Invalid("unknown log level '", level,
                   "'; the levels are debug, info, warning, error and off");
  }
  auto logger = std::make_shared<spdlog::logger>(
      "stridewise", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  logger->set_level(threshold);
  return Log(std::move(logger));
}

bool Log::Shows(Level level) const { return logger_->should_log(SpdlogLevel(level)); }

void Log::Write(Level level, absl::string_view line) const {
  const std::string escaped = absl::Utf8SafeCEscape(line);
  logger_->log(SpdlogLevel(level), spdlog::string_view_t(escaped));
}

}  // namespace stridewise
