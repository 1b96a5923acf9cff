// The RPCs that use the generator and the oracle.
#include <memory>
#include <utility>

#include "core/fuzz/campaign.h"
#include "core/program/text/print.h"
#include "server/child_target.h"
#include "server/fuzz_wire.h"
#include "server/handlers.h"
#include "server/program_wire.h"
#include "server/steps.h"

namespace stridewise {
namespace {

// Generated programs are small, and a user's may take the reference device minutes.
constexpr std::chrono::seconds kFuzzTimeout(30);
constexpr std::chrono::minutes kCheckTimeout(10);
constexpr double kSecondsBetweenProgress = 0.2;

// The target on the client's side of a stream.
template <typename Request, typename Response>
class StreamTarget final : public Target {
 public:
  explicit StreamTarget(wire::Stream<Request, Response>& stream) : stream_(stream) {}

  absl::StatusOr<std::vector<Answer>> Run(absl::Span<const Trial> trials,
                                          const StopToken& /*stop*/) override {
    Response question;
    *question.mutable_trials() = EncodeTrials(trials, stream_.outbox());
    RETURN_IF_ERROR(stream_.Send(std::move(question)));
    std::vector<Answer> answers(trials.size());
    for (Answer& answer : answers) {
      Request reply;
      ASSIGN_OR_RETURN(const bool received, stream_.Receive(reply));
      if (!received || !reply.has_answer()) return Invalid("a trial was not answered");
      ASSIGN_OR_RETURN(answer, DecodeTargetAnswer(reply.answer(), stream_.inbox()));
    }
    return answers;
  }

 private:
  wire::Stream<Request, Response>& stream_;
};

// A target for the length of a call.
struct Subject {
  Slots::Slot slot;
  Profile profile;
  std::unique_ptr<Target> target;
};

absl::StatusOr<Profile> ProfileOr(const std::string& name, const Profile& otherwise) {
  return name.empty() ? otherwise : ProfileNamed(name);
}

template <typename Request, typename Response>
absl::StatusOr<Subject> OpenSubject(Engine& engine, const v1::Target& message,
                                    std::chrono::milliseconds default_timeout,
                                    wire::Stream<Request, Response>& stream) {
  Subject subject;
  ASSIGN_OR_RETURN(subject.slot, engine.campaigns.TakeOrRefuse());
  ASSIGN_OR_RETURN(
      subject.profile,
      ProfileOr(message.profile(), message.has_client() ? DefaultProfile() : StrictProfile()));
  if (message.has_client()) {
    subject.target = std::make_unique<StreamTarget<Request, Response>>(stream);
    return subject;
  }
  ASSIGN_OR_RETURN(const std::string device, engine.devices.Resolve(message.device()));
  ASSIGN_OR_RETURN(const auto timeout, DecodeSeconds(message.timeout_seconds()));
  subject.target = std::make_unique<ChildTarget>(
      ChildTarget::Options{engine.target_program, device, timeout.value_or(default_timeout)},
      engine.memory);
  return subject;
}

struct LoadedCase {
  Program program;
  std::vector<BufferPtr> inputs;

  Trial trial() const { return {&program, inputs}; }
};

absl::StatusOr<LoadedCase> LoadCase(Engine& engine, const v1::Case& message,
                                    const wire::Inbox& inbox, const StopToken& stop) {
  ASSIGN_OR_RETURN(const std::vector<SuppliedInput> supplied,
                   DecodeInputs(message.inputs(), inbox));
  ASSIGN_OR_RETURN(Program declared, DecodeProgram(message.program(), engine.memory, stop));
  RETURN_IF_ERROR(engine.Admit(declared, stop));
  ASSIGN_OR_RETURN(BoundInputs bound,
                   BindInputs(declared, supplied, {message.seed(), &engine.memory, &stop}));
  return LoadedCase{std::move(bound.program).value_or(std::move(declared)),
                    std::move(bound.buffers)};
}

template <typename Response>
absl::StatusOr<Response> JudgeCase(Engine& engine, const LoadedCase& loaded, const Answer& answer,
                                   const Profile& profile, const StopToken& stop) {
  ASSIGN_OR_RETURN(const Judgement judgement,
                   Judge(loaded.trial(), answer, profile, engine.memory, stop));
  Response response;
  *response.mutable_judgement() = EncodeJudgement(judgement);
  return response;
}

// Tells the client and the metrics how a campaign goes.
class CampaignReporter {
 public:
  CampaignReporter(Metrics& metrics, FuzzStream& stream) : metrics_(metrics), stream_(stream) {}

  absl::Status OnProgress(const CampaignSummary& summary) {
    Count(summary);
    if (summary.seconds < next_progress_seconds_) return absl::OkStatus();
    next_progress_seconds_ = summary.seconds + kSecondsBetweenProgress;
    v1::FuzzResponse response;
    *response.mutable_progress() = EncodeCampaignSummary(summary);
    return stream_.Send(std::move(response));
  }

  absl::Status OnFinding(const Finding& finding) {
    metrics_.CountFinding(Name(finding.judgement.verdict));
    v1::FuzzResponse response;
    *response.mutable_finding() = EncodeFinding(finding);
    return stream_.Send(std::move(response));
  }

  absl::Status OnEnd(const CampaignSummary& summary) {
    Count(summary);
    v1::FuzzResponse response;
    *response.mutable_summary() = EncodeCampaignSummary(summary);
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

}  // namespace

absl::Status HandleJudge(Engine& engine, JudgeStream& stream, const StopToken& stop) {
  const auto judge = [&](const v1::JudgeRequest& request) -> absl::StatusOr<v1::JudgeResponse> {
    const v1::Claim& claim = request.claim();
    ASSIGN_OR_RETURN(const Profile profile, ProfileOr(claim.profile(), DefaultProfile()));
    ASSIGN_OR_RETURN(const Slots::Slot worker, engine.TakeWorker(stop));
    ASSIGN_OR_RETURN(const Answer answer, DecodeAnswer(claim.answer(), stream.inbox()));
    ASSIGN_OR_RETURN(const LoadedCase loaded,
                     LoadCase(engine, claim.test_case(), stream.inbox(), stop));
    return JudgeCase<v1::JudgeResponse>(engine, loaded, answer, profile, stop);
  };
  return ServeSteps(stream, stop, judge);
}

absl::Status HandleCheck(Engine& engine, CheckStream& stream, const StopToken& stop) {
  v1::CheckRequest first;
  ASSIGN_OR_RETURN(const bool received, stream.Receive(first));
  if (!received || !first.has_target()) return Invalid("a Check starts with its target");
  ASSIGN_OR_RETURN(const Subject subject,
                   OpenSubject(engine, first.target(), kCheckTimeout, stream));

  const auto check = [&](const v1::CheckRequest& request) -> absl::StatusOr<v1::CheckResponse> {
    if (!request.has_test_case()) return Invalid("a case was expected");
    ASSIGN_OR_RETURN(const LoadedCase loaded,
                     LoadCase(engine, request.test_case(), stream.inbox(), stop));
    ASSIGN_OR_RETURN(const std::vector<Answer> answers,
                     subject.target->Run({loaded.trial()}, stop));
    return JudgeCase<v1::CheckResponse>(engine, loaded, answers.front(), subject.profile, stop);
  };
  return ServeSteps(stream, stop, check);
}

absl::Status HandleFuzz(Engine& engine, FuzzStream& stream, const StopToken& stop) {
  v1::FuzzRequest first;
  ASSIGN_OR_RETURN(const bool received, stream.Receive(first));
  if (!received || !first.has_campaign()) return Invalid("a Fuzz call starts with its campaign");
  const v1::Campaign& campaign = first.campaign();
  ASSIGN_OR_RETURN(Block block, DecodeBlock(campaign.block()));
  ASSIGN_OR_RETURN(block.duration, DecodeSeconds(campaign.max_seconds()));
  ASSIGN_OR_RETURN(const Subject subject,
                   OpenSubject(engine, campaign.target(), kFuzzTimeout, stream));

  CampaignReporter reporter(engine.metrics, stream);
  const CampaignObserver observer{
      .on_progress = [&](const CampaignSummary& summary) { return reporter.OnProgress(summary); },
      .on_finding = [&](const Finding& finding) { return reporter.OnFinding(finding); }};
  ASSIGN_OR_RETURN(const CampaignSummary summary, RunBlock(block, subject.profile, *subject.target,
                                                           observer, engine.memory, stop));
  return reporter.OnEnd(summary);
}

absl::StatusOr<v1::GenerateResponse> HandleGenerate(Engine& engine,
                                                    const v1::GenerateRequest& request,
                                                    const StopToken& stop) {
  ASSIGN_OR_RETURN(const Block block, DecodeBlock(request.block()));
  // Every profile admits every program, so the name is only checked.
  RETURN_IF_ERROR(ProfileOr(request.profile(), DefaultProfile()).status());
  ASSIGN_OR_RETURN(const Slots::Slot worker, engine.TakeWorker(stop));
  v1::GenerateResponse response;
  int64_t bytes = 0;
  for (int64_t index = block.begin; index < block.end && bytes < wire::kChunkBytes; ++index) {
    RETURN_IF_ERROR(stop.Check());
    ASSIGN_OR_RETURN(const Program program, GenerateProgram(block.seed, index, block.options));
    bytes += std::ssize(*response.add_programs() = PrintProgram(program));
  }
  return response;
}

}  // namespace stridewise
