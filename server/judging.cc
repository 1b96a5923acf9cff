// The RPCs that take a client's own programs to the oracle.
#include <optional>
#include <string>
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
// The ops that a program must compute to be judged by windows. A shorter one that is checked may be
// a single kernel, of a target that runs nothing else.
constexpr size_t kFewestStepsToCheck = 8;
constexpr size_t kFewestStepsToReduce = 1;

struct LoadedCase {
  Program program;
  std::vector<BufferPtr> inputs;

  Trial trial() const { return {&program, inputs}; }
};

absl::StatusOr<LoadedCase> LoadCase(Engine& engine, const v1::Case& message,
                                    const wire::Inbox& inbox, const StopToken& stop) {
  ASSIGN_OR_RETURN(const std::vector<SuppliedInput> supplied,
                   DecodeInputs(message.inputs(), inbox));
  ASSIGN_OR_RETURN(Program declared, engine.Decode(message.program(), inbox.allocator(), stop));
  RETURN_IF_ERROR(engine.Admit(declared, stop));
  ASSIGN_OR_RETURN(BoundInputs bound,
                   BindInputs(declared, supplied, {message.seed(), &inbox.allocator(), &stop}));
  return LoadedCase{std::move(bound.program).value_or(std::move(declared)),
                    std::move(bound.buffers)};
}

template <typename Request, typename Response>
minimize::Examiner ExaminerFor(const v1::Case& message, const Subject& subject,
                               wire::Stream<Request, Response>& stream, const StopToken& stop) {
  minimize::Examiner examiner{*subject.target, subject.profile, stream.inbox().allocator(), stop};
  if (!message.reports_progress()) return examiner;
  examiner.on_progress = [&stream](const std::string& progress) {
    Response response;
    response.set_progress(progress);
    stream.Send(std::move(response)).IgnoreError();  // The stream remembers it.
  };
  return examiner;
}

absl::StatusOr<Checked> CheckCase(const minimize::Examiner& examiner, const v1::Case& message,
                                  const LoadedCase& loaded, size_t fewest_steps) {
  return Check(examiner, loaded.trial(),
               message.by_windows() ? std::optional(fewest_steps) : std::nullopt);
}

v1::Judgement EncodeChecked(const Checked& checked, const Program& program) {
  if (!checked.survey) return EncodeJudgement(checked.whole);
  const std::optional<windows::Window>& failure = checked.survey->failure;
  Judgement judgement = checked.whole;
  if (failure) {
    judgement = failure->judgement;
    judgement.message = absl::StrCat("in ", Describe(*failure, program), ": ", judgement.message);
    judgement.tightness = checked.whole.tightness;
  }
  v1::Judgement message = EncodeJudgement(judgement);
  v1::Windows& windows = *message.mutable_windows();
  windows.set_judged(checked.survey->judged);
  windows.set_unjudged(checked.survey->unjudged);
  *windows.mutable_tightness() = EncodeShare(checked.survey->tightness);
  if (failure) {
    windows.set_first_op(static_cast<int64_t>(failure->begin) + 1);
    windows.set_last_op(static_cast<int64_t>(failure->end));
  }
  return message;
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
    ASSIGN_OR_RETURN(const Judgement judgement,
                     Judge(loaded.trial(), answer, profile, stream.inbox().allocator(), stop));
    v1::JudgeResponse response;
    *response.mutable_judgement() = EncodeJudgement(judgement);
    return response;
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
    stream.memory().TakeRefusal().IgnoreError();  // An earlier case's.
    ASSIGN_OR_RETURN(const LoadedCase loaded,
                     LoadCase(engine, request.test_case(), stream.inbox(), stop));
    const auto examiner = ExaminerFor(request.test_case(), subject, stream, stop);
    ASSIGN_OR_RETURN(const Checked checked,
                     CheckCase(examiner, request.test_case(), loaded, kFewestStepsToCheck));
    RETURN_IF_ERROR(stream.memory().TakeRefusal());
    v1::CheckResponse response;
    *response.mutable_judgement() = EncodeChecked(checked, loaded.program);
    return response;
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

  const auto examiner = ExaminerFor(reduction.test_case(), subject, stream, stop);
  ASSIGN_OR_RETURN(const Checked checked,
                   CheckCase(examiner, reduction.test_case(), loaded, kFewestStepsToReduce));
  ASSIGN_OR_RETURN(const std::optional<Finding> finding, Reduce(examiner, loaded.trial(), checked));
  RETURN_IF_ERROR(stream.memory().TakeRefusal());
  v1::ReduceResponse response;
  if (finding) {
    *response.mutable_finding() = EncodeFinding(*finding);
    RETURN_IF_ERROR(wire::MoveTextsOut(*response.mutable_finding(), stream.outbox()));
  } else {
    *response.mutable_judgement() = EncodeChecked(checked, loaded.program);
  }
  return stream.Send(std::move(response));
}

}  // namespace stridewise
