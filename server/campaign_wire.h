// Blocks, findings and summaries to and from their messages.
#pragma once

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/campaign.h"
#include "core/fuzz/coverage.h"
#include "stridewise/v1/fuzz.pb.h"

namespace stridewise {

// The options keep to what `profile` supports. Programs' contents come from `allocator`.
absl::StatusOr<Block> DecodeBlock(const v1::Block& message, const Profile& profile,
                                  Allocator& allocator, const StopToken& stop);
// All but the target. The texts of the known findings are in the message.
absl::StatusOr<Block> DecodeCampaign(const v1::Campaign& message, const Profile& profile,
                                     Allocator& allocator, const StopToken& stop);

v1::Finding EncodeFinding(const Finding& finding);
// The coverage lists each of `reachable`, whether or not it was reached.
v1::CampaignSummary EncodeCampaignSummary(const CampaignSummary& summary,
                                          absl::Span<const CoverageCell> reachable);

}  // namespace stridewise
