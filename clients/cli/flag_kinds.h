// The kinds of value that flags take.
#pragma once

#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "CLI/App.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "clients/cli/flags.h"

namespace stridewise::cli {

// A flag that takes a whole number from `least` up.
template <typename Int, typename Slot>
CLI::Option* AddWhole(CLI::App& app, const std::string& name, Slot& slot, Int least,
                      const std::string& help, Int most = std::numeric_limits<Int>::max()) {
  const auto store = [name, least, most, &slot](const std::string& text) {
    Int value = 0;
    if (!absl::SimpleAtoi(text, &value) || value < least || value > most) {
      throw CLI::ValidationError(
          name, absl::StrCat("'", text, "' is not a whole number from ", least, " to ", most));
    }
    slot = value;
  };
  return app.add_option_function<std::string>(name, store, help)->type_name("N");
}

inline double ParseSeconds(const std::string& flag, const std::string& text) {
  absl::Duration duration;
  const bool parsed =
      absl::ParseDuration(text, &duration) || absl::ParseDuration(text + "s", &duration);
  if (!parsed || duration <= absl::ZeroDuration() || duration > absl::Hours(24 * 365)) {
    throw CLI::ValidationError(
        flag, "'" + text + "' is not a positive time of up to a year, such as 90s, 10m or 1h30m");
  }
  return absl::ToDoubleSeconds(duration);
}

inline void AddTime(CLI::App& app, const std::string& name, double& seconds,
                    const std::string& help) {
  const auto store = [name, &seconds](const std::string& text) {
    seconds = ParseSeconds(name, text);
  };
  app.add_option_function<std::string>(name, store, help)->type_name("TIME");
}

inline CLI::Option* AddText(CLI::App& app, const std::string& name, const std::string& placeholder,
                            std::string& slot, const std::string& help) {
  return app.add_option(name, slot, help)->type_name(placeholder);
}

// A flag that may be repeated, and takes one value each time.
inline CLI::Option* AddRepeated(CLI::App& app, const std::string& name,
                                const std::string& placeholder, std::vector<std::string>& slot,
                                const std::string& help) {
  return app.add_option(name, slot, help)->type_name(placeholder)->allow_extra_args(false);
}

// A flag that takes items between commas, and may be repeated.
inline void AddList(CLI::App& app, const std::string& name, std::vector<std::string>& slot,
                    const std::string& help) {
  AddRepeated(app, name, "A,B=W", slot, help)->delimiter(',');
}

inline void AddShard(CLI::App& app, const std::string& name, Shard& shard,
                     const std::string& help) {
  const auto store = [name, &shard](const std::string& text) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
    if (!absl::SimpleAtoi(parts.first, &shard.index) ||
        !absl::SimpleAtoi(parts.second, &shard.count) || shard.index < 0 ||
        shard.index >= shard.count || shard.count > kMostShards) {
      throw CLI::ValidationError(
          name,
          absl::StrCat("'", text, "' is not I/N with I from 0 to N - 1, as in 0/4, and N up to ",
                       kMostShards));
    }
  };
  app.add_option_function<std::string>(name, store, help)->type_name("I/N");
}

}  // namespace stridewise::cli
