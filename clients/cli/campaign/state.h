// campaign.json: how far the campaign in a folder has got.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/campaign/disk.h"
#include "clients/cli/campaign/schedule.h"
#include "stridewise/v1/folder.pb.h"

namespace stridewise::cli {

inline constexpr const char* kStateFile = "campaign.json";

// Nullopt if the folder has none. Refuses a file that is damaged or contradicts itself.
absl::StatusOr<std::optional<v1::CampaignState>> LoadState(const Path& folder);
absl::Status SaveState(const Path& folder, v1::CampaignState state);

Shard ShardOf(const v1::ShardState& state);
// "1/4".
std::string ShardText(Shard shard);
IndexSet DoneSet(const v1::ShardState& state);

bool StillFails(const v1::Replay& replay);
// "still_failing", "fixed" or "unsupported".
const char* StatusOf(const v1::Replay& replay);

// The ids of the shard's findings that its known ones do not excuse.
std::vector<std::string> NewFindingIds(const v1::ShardState& state);

}  // namespace stridewise::cli
