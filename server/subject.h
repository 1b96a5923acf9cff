// What a call puts to the test: a target, under a profile.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/fuzz/profile/profile.h"
#include "core/fuzz/target.h"
#include "proto/wire/stream.h"
#include "server/call_stream.h"
#include "server/child_target.h"
#include "server/engine.h"
#include "server/fuzz_wire.h"

namespace stridewise {

// The target on the client's side of a stream.
template <typename Request, typename Response>
class StreamTarget final : public Target {
 public:
  explicit StreamTarget(wire::Stream<Request, Response>& stream) : stream_(stream) {}

  absl::StatusOr<std::vector<Answer>> Run(absl::Span<const Trial> trials,
                                          const StopToken& /*stop*/) override {
    Response question;
    *question.mutable_trials() = EncodeTrials(trials, Repeats::kWithProgram, stream_.outbox());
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

// Lasts for the length of a call.
struct Subject {
  Slots::Slot slot;
  Profile profile;
  std::unique_ptr<Target> target;
};

template <typename Request, typename Response>
absl::StatusOr<Subject> OpenSubject(Engine& engine, const v1::Target& message,
                                    std::chrono::milliseconds default_timeout,
                                    CallStream<Request, Response>& stream) {
  Subject subject;
  ASSIGN_OR_RETURN(subject.slot, engine.campaigns.TakeOrRefuse());
  ASSIGN_OR_RETURN(subject.profile,
                   DecodeProfile(message.profile(), message.profile_file(),
                                 message.has_client() ? DefaultProfile() : StrictProfile()));
  if (message.has_client()) {
    subject.target = std::make_unique<StreamTarget<Request, Response>>(stream);
    return subject;
  }
  ASSIGN_OR_RETURN(const std::string device, engine.devices.Resolve(message.device()));
  ASSIGN_OR_RETURN(const auto timeout, DecodeSeconds(message.timeout_seconds()));
  subject.target = std::make_unique<ChildTarget>(
      ChildTarget::Options{engine.target_program, device, timeout.value_or(default_timeout)},
      stream.memory());
  return subject;
}

}  // namespace stridewise
