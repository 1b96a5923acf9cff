// The fuzzer's types to and from their messages.
#pragma once

#include <chrono>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/campaign.h"
#include "core/fuzz/judge.h"
#include "core/fuzz/target.h"
#include "proto/wire/inbox.h"
#include "proto/wire/outbox.h"
#include "stridewise/v1/fuzz.pb.h"

namespace stridewise {

// Nullopt for 0. Refuses a time that is negative or not a number.
absl::StatusOr<std::optional<std::chrono::milliseconds>> DecodeSeconds(double seconds);

absl::StatusOr<Block> DecodeBlock(const v1::Block& message);

v1::Trials EncodeTrials(absl::Span<const Trial> trials, wire::Outbox& outbox);

v1::Answer EncodeAnswer(const Answer& answer, wire::Outbox& outbox);
absl::StatusOr<Answer> DecodeAnswer(const v1::Answer& message, const wire::Inbox& inbox);
// As DecodeAnswer, but a malformed answer counts as the target's error.
absl::StatusOr<Answer> DecodeTargetAnswer(const v1::Answer& message, const wire::Inbox& inbox);

v1::Judgement EncodeJudgement(const Judgement& judgement);
v1::Finding EncodeFinding(const Finding& finding);
v1::CampaignSummary EncodeCampaignSummary(const CampaignSummary& summary);

}  // namespace stridewise
