// How the targets that run outside the server are started.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace stridewise::cli {

// `exec:COMMAND`, or a framework.
bool IsOutsideTarget(const std::string& target);
const std::vector<std::string>& FrameworkTargets();

// The flags that say where and how a framework runs. Empty means its own default.
struct FrameworkOptions {
  std::string python;
  std::string device;
  std::string backend;
  std::string provider;
  std::string shapes;
};

struct Launch {
  std::string name;  // As in `--target`.
  std::vector<std::string> words;
  // For a framework: what to tell a user whose environment lacks our package.
  std::string advice;
};

// The flags that give `options`, other than `--python`.
std::vector<std::string> FlagsOf(const FrameworkOptions& options);

// Refuses options that the target, which may be a device, does not have.
absl::Status CheckOptionsOf(const std::string& target, const FrameworkOptions& options);

absl::StatusOr<Launch> LaunchOf(const std::string& target, const FrameworkOptions& options);

// `word` as a shell reads it back.
std::string ShellWord(const std::string& word);

}  // namespace stridewise::cli
