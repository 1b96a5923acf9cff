// Other programs that the benchmark runs.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace stridewise::bench {

// What a program left behind. Its standard error is the benchmark's.
struct ChildReport {
  std::string output;
  double cpu_seconds = 0;  // Of all its processes.

  // The number at a JSON pointer, such as "/summary/programs", in the last line of the output.
  absl::StatusOr<double> Figure(const std::string& pointer) const;
};

// Exit statuses 0 and 1 give a report. Not thread-safe.
absl::StatusOr<ChildReport> RunChild(std::vector<std::string> arguments);

// Also passes `--out` with a new folder, which is removed afterwards.
absl::StatusOr<ChildReport> RunChildWithFolder(std::vector<std::string> arguments);

}  // namespace stridewise::bench
