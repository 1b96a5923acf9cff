// What `stridewise run` prints.
#pragma once

#include <string>
#include <vector>

#include "clients/cli/command.h"

namespace stridewise::cli {

// Prints a program's outputs and mutated inputs, and the paths that they were `written` to. Nothing
// has been printed if it fails.
absl::Status ReportRun(const Context& context, const std::string& file, const RunResult& result,
                       const std::vector<std::string>& written);

}  // namespace stridewise::cli
