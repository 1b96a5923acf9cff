#include "clients/cli/campaign/state.h"

#include <cmath>

#include "absl/algorithm/container.h"
#include "clients/cli/campaign/finding_folder.h"
#include "core/status/macros.h"

namespace stridewise::cli {
namespace {

constexpr int kStateFormat = 1;

// What is wrong with it, if anything.
const char* FaultOf(const v1::ShardState& state) {
  constexpr int64_t kLastIndex = int64_t{1} << 62U;
  const auto is_range = [](const auto& range) {
    return range.begin() >= 0 && range.begin() <= range.end() && range.end() <= kLastIndex;
  };
  if (state.shard() < 0 || state.shard() >= state.shards() || state.shards() > kMostShards) {
    return "its shard is out of range";
  }
  const v1::Campaign& campaign = state.origin().campaign();
  if (!campaign.has_block()) return "it does not say what was run";
  if (!is_range(campaign.block()) || !absl::c_all_of(state.done(), is_range)) {
    return "a range of programs is not valid";
  }
  if (DoneSet(state).size() != state.totals().programs()) {
    return "its totals do not match its finished programs";
  }
  if (!std::isfinite(state.seconds()) || state.seconds() < 0) return "its time is not valid";
  return absl::c_all_of(state.findings(), IsFindingId) ? nullptr : "a finding's id is not valid";
}

absl::Status ReadAndCheckState(const Path& path, v1::CampaignState& state) {
  RETURN_IF_ERROR(ReadJson(path, kStateFormat, state));
  const auto damaged = [&](const char* fault) {
    return absl::DataLossError(absl::StrCat(path.string(), " is damaged: ", fault));
  };
  if (!state.merged() && state.shards_size() != 1) return damaged("it does not hold one campaign");
  for (const v1::ShardState& shard : state.shards()) {
    if (const char* fault = FaultOf(shard)) return damaged(fault);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<v1::CampaignState>> LoadState(const Path& folder) {
  if (!IsThere(folder / kStateFile)) return std::nullopt;
  v1::CampaignState state;
  const absl::Status status = ReadAndCheckState(folder / kStateFile, state);
  if (absl::IsDataLoss(status)) {
    return Invalid(status.message(),
                   "\nNothing was changed. Restore that file, or delete it to run the campaign "
                   "again from its start; the findings stay either way");
  }
  RETURN_IF_ERROR(status);
  return state;
}

absl::Status SaveState(const Path& folder, v1::CampaignState state) {
  state.set_format(kStateFormat);
  return WriteDurably(folder / kStateFile, ToJson(state));
}

Shard ShardOf(const v1::ShardState& state) { return {state.shard(), state.shards()}; }

std::string ShardText(Shard shard) { return absl::StrCat(shard.index, "/", shard.count); }

IndexSet DoneSet(const v1::ShardState& state) {
  IndexSet done(ShardOf(state));
  for (const v1::IndexRange& range : state.done()) done.Add({range.begin(), range.end()});
  return done;
}

bool StillFails(const v1::Replay& replay) {
  return replay.verdict() != v1::VERDICT_PASS && replay.verdict() != v1::VERDICT_UNSUPPORTED;
}

const char* StatusOf(const v1::Replay& replay) {
  if (StillFails(replay)) return "still_failing";
  return replay.verdict() == v1::VERDICT_PASS ? "fixed" : "unsupported";
}

std::vector<std::string> NewFindingIds(const v1::ShardState& state) {
  std::vector<std::string> ids;
  for (const std::string& id : state.findings()) {
    const auto excuses = [&](const v1::Replay& replay) {
      return (replay.id() == id || replay.current_id() == id) &&
             (StillFails(replay) || absl::c_linear_search(state.accepted(), id));
    };
    if (absl::c_none_of(state.known(), excuses)) ids.push_back(id);
  }
  return ids;
}

}  // namespace stridewise::cli
