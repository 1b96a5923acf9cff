// Writing a campaign's reports.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "clients/cli/campaign/results.h"
#include "clients/cli/flags.h"

namespace stridewise::cli {

// Makes the folders for `--html` and `--junit`, so that a bad path is refused before the work.
absl::Status PrepareReports(const Flags& flags);

// Writes them where the flags say, and in `folder` unless it is empty. Gives the path of the page,
// which is empty if there is none.
absl::StatusOr<std::string> PublishReports(const Flags& flags, const Path& folder,
                                           const Results& results,
                                           const v1::DescribeResponse& server);

}  // namespace stridewise::cli
