// The RPCs that take a client's own programs to the oracle.
#include <utility>

#include "core/fuzz/reduce.h"
#include "proto/wire/findings.h"
#include "server/campaign_wire.h"
#include "server/handlers.h"
#include "server/program_wire.h"
#include "server/steps.h"
#include "server/subject.h"

namespace stridewise {
namespace {

// A user's program may take the reference device minutes.
constexpr std::chrono::minutes kCheckTimeout(10);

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

// A program that the profile does not admit is not run.
absl::StatusOr<Judgement> CheckCase(Engine& engine, const LoadedCase& loaded,
                                    const Subject& subject, const StopToken& stop) {
  if (const absl::Status admitted = Admits(subject.profile.support, loaded.program);
      !admitted.ok()) {
    return Judgement{.verdict = Verdict::kUnsupported, .message = std::string(admitted.message())};
  }
  ASSIGN_OR_RETURN(const std::vector<Answer> answers, subject.target->Run({loaded.trial()}, stop));
  return Judge(loaded.trial(), answers.front(), subject.profile, engine.memory, stop);
}

template <typename Response>
absl::StatusOr<Response> ResponseWith(const absl::StatusOr<Judgement>& judgement) {
  RETURN_IF_ERROR(judgement.status());
  Response response;
  *response.mutable_judgement() = EncodeJudgement(*judgement);
  return response;
}

}  // namespace

absl::Status HandleJudge(Engine& engine, JudgeStream& stream, const StopToken& stop) {
  const auto judge = [&](const v1::JudgeRequest& request) -> absl::StatusOr<v1::JudgeResponse> {
    const v1::Claim& claim = request.claim();
    ASSIGN_OR_RETURN(const Profile profile,
                     DecodeProfile(claim.profile(), claim.profile_file(), DefaultProfile()));
    ASSIGN_OR_RETURN(const Slots::Slot worker, engine.TakeWorker(stop));
    ASSIGN_OR_RETURN(const Answer answer, DecodeAnswer(claim.answer(), stream.inbox()));
    ASSIGN_OR_RETURN(const LoadedCase loaded,
                     LoadCase(engine, claim.test_case(), stream.inbox(), stop));
    return ResponseWith<v1::JudgeResponse>(
        Judge(loaded.trial(), answer, profile, engine.memory, stop));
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
    return ResponseWith<v1::CheckResponse>(CheckCase(engine, loaded, subject, stop));
  };
  return ServeSteps(stream, stop, check);
}

absl::Status HandleReduce(Engine& engine, ReduceStream& stream, const StopToken& stop) {
  v1::ReduceRequest first;
  ASSIGN_OR_RETURN(const bool received, stream.Receive(first));
  if (!received || !first.has_reduction()) return Invalid("a Reduce starts with its reduction");
  const v1::Reduction& reduction = first.reduction();
  ASSIGN_OR_RETURN(const Subject subject,
                   OpenSubject(engine, reduction.target(), kCheckTimeout, stream));
  ASSIGN_OR_RETURN(const LoadedCase loaded,
                   LoadCase(engine, reduction.test_case(), stream.inbox(), stop));

  ASSIGN_OR_RETURN(const Judgement judgement, CheckCase(engine, loaded, subject, stop));
  v1::ReduceResponse response;
  if (IsFailure(judgement.verdict)) {
    ASSIGN_OR_RETURN(const Finding finding,
                     Reduce(loaded.trial(), subject.profile, *subject.target, engine.memory, stop));
    *response.mutable_finding() = EncodeFinding(finding);
    RETURN_IF_ERROR(wire::MoveTextsOut(*response.mutable_finding(), stream.outbox()));
  } else {
    *response.mutable_judgement() = EncodeJudgement(judgement);
  }
  return stream.Send(std::move(response));
}

}  // namespace stridewise
