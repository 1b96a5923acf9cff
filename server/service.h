// The gRPC service: each method, with its handler and its reactor.
#pragma once

#include <utility>

#include "server/dispatcher.h"
#include "server/handlers.h"
#include "server/message_bytes.h"
#include "server/overhead.h"
#include "server/reactors.h"
#include "stridewise/v1/service.grpc.pb.h"

namespace stridewise {

template <typename Request, typename Response>
class ReactorStream final : public CallStream<Request, Response> {
 public:
  ReactorStream(StreamReactor& reactor, PoolShare& memory, Metrics& metrics)
      : CallStream<Request, Response>(memory), reactor_(reactor), metrics_(metrics) {}
  ~ReactorStream() override { reactor_.Flush(); }

 private:
  absl::StatusOr<bool> Read(Request& message) override {
    grpc::ByteBuffer bytes;
    ASSIGN_OR_RETURN(const bool received, reactor_.Read(bytes));
    if (!received) return false;
    this->memory().CountMessages(OverheadOfReceiving(BytesOf(bytes)));
    message = Request();  // Parsing would keep the buffers of the last one.
    RETURN_IF_ERROR(ParseRequest(bytes, this->memory(), message));
    if (message.kind_case() == Request::KIND_NOT_SET && message.chunks().empty()) {
      return Invalid("a message is empty, or of a kind that this server does not know");
    }
    Note(message);
    metrics_.CountReceived(wire::BytesIn(message.chunks()));
    return true;
  }

  absl::Status Write(Response message) override {
    ASSIGN_OR_RETURN(const grpc::ByteBuffer bytes, SerializeResponse(message));
    this->memory().CountMessages(OverheadOfSending(BytesOf(bytes)));
    metrics_.CountSent(wire::BytesIn(message.chunks()));
    RETURN_IF_ERROR(reactor_.Write(bytes));
    Note(message);
    return absl::OkStatus();
  }

  template <typename Message>
  void Note(const Message& message) {
    Patience& patience = reactor_.patience();
    patience.OnMessage(wire::BytesIn(message.chunks()),
                       message.kind_case() == Message::KIND_NOT_SET);
    if constexpr (requires { message.trials(); }) {
      patience.OnQuestions(message.trials().trials_size());
    }
  }

  StreamReactor& reactor_;
  Metrics& metrics_;
};

using Generated = v1::StridewiseService;
// Methods get bytes. A parsed request can take many times as much memory, so it is parsed only once
// its call has been let in and there is room.
using RawStreams =
    Generated::WithRawCallbackMethod_RunStream<Generated::WithRawCallbackMethod_Judge<
        Generated::WithRawCallbackMethod_Check<Generated::WithRawCallbackMethod_Fuzz<
            Generated::WithRawCallbackMethod_Reduce<Generated::Service>>>>>;
using RawService = Generated::WithRawCallbackMethod_Run<
    Generated::WithRawCallbackMethod_Plan<Generated::WithRawCallbackMethod_Generate<
        Generated::WithRawCallbackMethod_Describe<RawStreams>>>>;

class Service final : public RawService {
 public:
  // Both must outlive the service.
  Service(Engine& engine, Dispatcher& dispatcher) : engine_(engine), dispatcher_(dispatcher) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Bytes = grpc::ByteBuffer;
  using BidiReactor = grpc::ServerBidiReactor<Bytes, Bytes>;

  grpc::ServerUnaryReactor* Run(Context* context, const Bytes* request, Bytes* response) override {
    return Unary("Run", HandleRun, *context, *request, *response);
  }
  grpc::ServerUnaryReactor* Plan(Context* context, const Bytes* request, Bytes* response) override {
    return Unary("Plan", HandlePlan, *context, *request, *response);
  }
  grpc::ServerUnaryReactor* Generate(Context* context, const Bytes* request,
                                     Bytes* response) override {
    return Unary("Generate", HandleGenerate, *context, *request, *response);
  }
  grpc::ServerUnaryReactor* Describe(Context* context, const Bytes* request,
                                     Bytes* response) override {
    return Unary("Describe", HandleDescribe, *context, *request, *response);
  }
  BidiReactor* RunStream(Context* context) override {
    return Streaming("RunStream", HandleRunStream, *context);
  }
  BidiReactor* Judge(Context* context) override {
    return Streaming("Judge", HandleJudge, *context);
  }
  BidiReactor* Check(Context* context) override {
    return Streaming("Check", HandleCheck, *context, Urgency::kBackground);
  }
  BidiReactor* Fuzz(Context* context) override {
    return Streaming("Fuzz", HandleFuzz, *context, Urgency::kBackground,
                     &Engine::ShareOfCampaignMemory);
  }
  BidiReactor* Reduce(Context* context) override {
    return Streaming("Reduce", HandleReduce, *context, Urgency::kBackground);
  }

  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Unary(const char* method,
                                  absl::StatusOr<Response> (*handle)(Engine&, const Request&,
                                                                     PoolShare&, const StopToken&),
                                  Context& context, const Bytes& received, Bytes& to_send) {
    auto* reactor = new UnaryReactor(context, engine_);
    const auto work = [this, handle, reactor, &received, &to_send]() -> absl::Status {
      PoolShare& memory = reactor->memory();
      memory.CountMessages(OverheadOfUnary(BytesOf(received)));
      Request request;
      RETURN_IF_ERROR(ParseRequest(received, memory, request));
      ASSIGN_OR_RETURN(const Response response, handle(engine_, request, memory, reactor->stop()));
      RETURN_IF_ERROR(
          reactor->Hold(BytesOf(received), static_cast<int64_t>(response.ByteSizeLong())));
      ASSIGN_OR_RETURN(to_send, SerializeResponse(response));
      return absl::OkStatus();
    };
    dispatcher_.Dispatch(method, Urgency::kPrompt, context, work,
                         [reactor](const grpc::Status& status) { reactor->Finish(status); });
    return reactor;
  }

  template <typename Request, typename Response>
  BidiReactor* Streaming(const char* method,
                         absl::Status (*handle)(Engine&, CallStream<Request, Response>&,
                                                const StopToken&),
                         Context& context, Urgency urgency = Urgency::kPrompt,
                         PoolShare (Engine::*share)() = &Engine::ShareOfMemory) {
    const ServerLimits& limits = engine_.limits;
    // The client of a campaign may rightly be busy with its target, and not read for minutes.
    const auto stall = urgency == Urgency::kPrompt ? limits.stall_timeout : limits.idle_timeout;
    auto* reactor = new StreamReactor(context, {limits.idle_timeout, stall});
    const auto work = [this, handle, reactor, share] {
      PoolShare memory = (engine_.*share)();
      ReactorStream<Request, Response> stream(*reactor, memory, engine_.metrics);
      return handle(engine_, stream, reactor->stop());
    };
    dispatcher_.Dispatch(method, urgency, context, work,
                         [reactor](const grpc::Status& status) { reactor->Finish(status); });
    return reactor;
  }

  Engine& engine_;
  Dispatcher& dispatcher_;
};

}  // namespace stridewise
