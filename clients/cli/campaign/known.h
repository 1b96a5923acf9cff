// `--known`: running the programs of earlier findings again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/campaign/finding_folder.h"
#include "clients/cli/verdicts.h"

namespace stridewise::cli {

// Whether one of the `--known` folders is `folder`.
bool IsAmongKnown(const Flags& flags, const Path& folder);

// The findings in the `--known` folders, once each. In `out`, those of `own_ids` are passed over:
// they are what this very command found before it was stopped.
absl::StatusOr<std::vector<StoredFinding>> LoadKnown(const Flags& flags, const Path& out,
                                                     const std::vector<std::string>& own_ids);

// The known findings that still fail.
struct Excused {
  std::vector<v1::KnownFinding> findings;  // With their variants, as the server takes them.
  std::map<std::string, std::string> ids;  // By cause.
};

struct Replays {
  std::vector<v1::Replay> all;
  Excused failing;
};

// Runs each on the target, and prints what became of it.
absl::StatusOr<Replays> ReplayKnown(const Context& context, const Aim& aim,
                                    const v1::Origin& origin,
                                    const std::vector<StoredFinding>& known);

v1::KnownFinding AsKnown(const v1::Finding& finding);

}  // namespace stridewise::cli
