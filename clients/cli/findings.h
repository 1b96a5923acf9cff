// The folders in which findings are kept: DIR/ID/{program.sw, report.md}.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "stridewise/v1/service.pb.h"

namespace stridewise::cli {

// Writes the finding's folder under `parent`, and returns its path. `program.sw` comes last, so a
// folder that has one is complete.
absl::StatusOr<std::string> SaveFinding(const std::string& parent, const v1::Finding& finding,
                                        const v1::Campaign& campaign,
                                        const v1::DescribeResponse& server);

struct StoredFinding {
  std::string id;
  std::string folder;
  std::string program_file;
};

// The complete folders under `parent`, sorted by id.
absl::StatusOr<std::vector<StoredFinding>> ListFindings(const std::string& parent);

}  // namespace stridewise::cli
