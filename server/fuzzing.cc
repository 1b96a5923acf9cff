// The RPCs that use the generator.
#include <algorithm>
#include <utility>

#include "core/fuzz/campaign.h"
#include "core/program/text/print.h"
#include "proto/wire/findings.h"
#include "server/campaign_wire.h"
#include "server/handlers.h"
#include "server/overhead.h"
#include "server/subject.h"

namespace stridewise {
namespace {

constexpr std::chrono::seconds kFuzzTimeout(30);
constexpr int64_t kBatchesInBudget = 64;
constexpr double kSecondsBetweenProgress = 0.5;

// Tells the client and the metrics how a campaign goes. What was worked out while others held the
// memory is not told: the call ends instead, and the client goes on from the last progress.
class CampaignReporter {
 public:
  CampaignReporter(Metrics& metrics, FuzzStream& stream) : metrics_(metrics), stream_(stream) {}

  absl::Status OnProgress(const CampaignSummary& summary) {
    RETURN_IF_ERROR(stream_.memory().TakeRefusal());
    Count(summary);
    if (summary.seconds < next_progress_seconds_) return absl::OkStatus();
    next_progress_seconds_ = summary.seconds + kSecondsBetweenProgress;
    v1::FuzzResponse response;
    *response.mutable_progress() = EncodeCampaignSummary(summary, {});
    return stream_.Send(std::move(response));
  }

  absl::Status OnFinding(const Finding& finding) {
    RETURN_IF_ERROR(stream_.memory().TakeRefusal());
    metrics_.CountFinding(Name(finding.judgement.verdict));
    v1::FuzzResponse response;
    *response.mutable_finding() = EncodeFinding(finding);
    RETURN_IF_ERROR(wire::MoveTextsOut(*response.mutable_finding(), stream_.outbox()));
    return stream_.Send(std::move(response));
  }

  absl::Status OnEnd(const CampaignSummary& summary, absl::Span<const CoverageCell> reachable) {
    Count(summary);
    v1::FuzzResponse response;
    *response.mutable_summary() = EncodeCampaignSummary(summary, reachable);
    return stream_.Send(std::move(response));
  }

 private:
  void Count(const CampaignSummary& summary) {
    metrics_.CountFuzzed(summary.programs - std::exchange(counted_, summary.programs));
  }

  Metrics& metrics_;
  FuzzStream& stream_;
  int64_t counted_ = 0;
  double next_progress_seconds_ = 0;
};

std::vector<CoverageCell> CellsWithinReach(const GeneratorOptions& options) {
  std::vector<CoverageCell> cells;
  for (const auto& [op, dtype] : ReachableCells(options)) {
    for (const LayoutKind layout : kLayoutKinds) {
      if (layout == LayoutKind::kContiguous ||
          (HasLayouts(op) && options.support.layouts.Has(layout))) {
        cells.push_back({op, dtype, layout});
      }
    }
  }
  return cells;
}

// `source` is a Generator or a UserTemplate.
template <typename Source>
absl::StatusOr<v1::GenerateResponse> PrintFirstPrograms(const Block& block, const Source& source,
                                                        const StopToken& stop) {
  v1::GenerateResponse response;
  int64_t bytes = 0;
  for (uint64_t index = block.begin; std::cmp_less(index, block.end) && bytes < wire::kChunkBytes;
       index += block.step) {
    RETURN_IF_ERROR(stop.Check());
    ASSIGN_OR_RETURN(const Program program, source.Generate({block.seed, index}));
    bytes += std::ssize(*response.add_programs() = PrintProgram(program));
  }
  return response;
}

}  // namespace

absl::Status HandleFuzz(Engine& engine, FuzzStream& stream, const StopToken& stop) {
  v1::FuzzRequest first;
  ASSIGN_OR_RETURN(const bool received, stream.Receive(first));
  if (!received || !first.has_campaign()) return Invalid("a Fuzz call starts with its campaign");
  v1::Campaign& campaign = *first.mutable_campaign();
  RETURN_IF_ERROR(wire::MoveTextsIn(campaign, stream.inbox()));
  stream.inbox().Clear();
  ASSIGN_OR_RETURN(const Subject subject,
                   OpenSubject(engine, campaign.target(), kFuzzTimeout, stream));
  PoolShare& memory = stream.memory();
  const BufferPool::Overhead overhead(engine.memory, kCampaignBytes);
  Block block;
  const auto decode = [&](const StopToken& limited) -> absl::Status {
    ASSIGN_OR_RETURN(block, DecodeCampaign(campaign, subject.profile, memory, limited));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(engine.InCompileTime(stop, decode));
  block.duration =
      std::min(block.duration.value_or(engine.limits.campaign_time), engine.limits.campaign_time);
  block.batch_bytes = std::min(block.batch_bytes, engine.limits.memory_bytes / kBatchesInBudget);

  CampaignReporter reporter(engine.metrics, stream);
  const CampaignObserver observer{
      .on_progress = [&](const CampaignSummary& summary) { return reporter.OnProgress(summary); },
      .on_finding = [&](const Finding& finding) { return reporter.OnFinding(finding); }};
  ASSIGN_OR_RETURN(const CampaignSummary summary,
                   RunBlock(block, subject.profile, *subject.target, observer, memory, stop));
  if (!campaign.list_holes() || block.user_template) return reporter.OnEnd(summary, {});
  return reporter.OnEnd(summary, CellsWithinReach(block.options));
}

absl::StatusOr<v1::GenerateResponse> HandleGenerate(Engine& engine,
                                                    const v1::GenerateRequest& request,
                                                    PoolShare& /*memory*/, const StopToken& stop) {
  ASSIGN_OR_RETURN(const Slots::Slot worker, engine.TakeWorker(stop));
  ASSIGN_OR_RETURN(const Profile profile,
                   DecodeProfile(request.profile(), request.profile_file(), StrictProfile()));
  if (!request.has_block()) return v1::GenerateResponse();
  PoolShare memory = engine.ShareOfCampaignMemory();
  Block block;
  const auto decode = [&](const StopToken& limited) -> absl::Status {
    ASSIGN_OR_RETURN(block, DecodeBlock(request.block(), profile, memory, limited));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(engine.InCompileTime(stop, decode));
  if (block.user_template) return PrintFirstPrograms(block, *block.user_template, stop);
  ASSIGN_OR_RETURN(const Generator generator, Generator::Make(block.options));
  return PrintFirstPrograms(block, generator, stop);
}

}  // namespace stridewise
