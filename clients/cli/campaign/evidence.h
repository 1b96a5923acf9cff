// What more an outside target can tell of a finding: the stages that fail, and how to reproduce it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/campaign/finding_folder.h"
#include "clients/cli/verdicts.h"

namespace stridewise::cli {

struct Evidence {
  std::vector<v1::ReportSection> sections;
  FolderFiles files;
};

// What the target blames for the finding. Empty if it cannot tell, or is null.
std::string CauseOf(const Context& context, const std::shared_ptr<ExecTarget>& target,
                    const v1::Finding& finding);

// What the target cannot tell is said in a section. Fails if it is out of reach, or on Ctrl-C.
absl::StatusOr<Evidence> GatherEvidence(const Context& context, const Aim& aim,
                                        const std::shared_ptr<ExecTarget>& target,
                                        const v1::Finding& finding);

// Writes it into the finding's folder.
absl::Status AddEvidence(const Evidence& evidence, StoredFinding& stored);

}  // namespace stridewise::cli
