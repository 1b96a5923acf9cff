// The gRPC service: each method, with its handler and its reactor.
#pragma once

#include <utility>

#include "server/dispatcher.h"
#include "server/handlers.h"
#include "server/overhead.h"
#include "server/reactors.h"
#include "stridewise/v1/service.grpc.pb.h"

namespace stridewise {

inline int64_t BytesOf(const google::protobuf::MessageLite& message) {
  return static_cast<int64_t>(message.ByteSizeLong());
}

template <typename Request, typename Response>
class ReactorStream final : public CallStream<Request, Response> {
 public:
  ReactorStream(StreamReactor<Request, Response>& reactor, PoolShare& memory, Metrics& metrics)
      : CallStream<Request, Response>(memory), reactor_(reactor), metrics_(metrics) {}
  ~ReactorStream() override { reactor_.Flush(); }

 private:
  absl::StatusOr<bool> Read(Request& message) override {
    ASSIGN_OR_RETURN(const bool received, reactor_.Read(message));
    if (!received) return false;
    if (message.kind_case() == Request::KIND_NOT_SET && message.chunks().empty()) {
      return Invalid("a message is empty, or of a kind that this server does not know");
    }
    this->memory().CountMessages(OverheadOfReceiving(BytesOf(message)));
    metrics_.CountReceived(wire::BytesIn(message.chunks()));
    return true;
  }

  absl::Status Write(Response message) override {
    this->memory().CountMessages(OverheadOfSending(BytesOf(message)));
    metrics_.CountSent(wire::BytesIn(message.chunks()));
    return reactor_.Write(std::move(message));
  }

  StreamReactor<Request, Response>& reactor_;
  Metrics& metrics_;
};

using Generated = v1::StridewiseService;
using ServiceWithStreams =
    Generated::WithCallbackMethod_RunStream<Generated::WithCallbackMethod_Judge<
        Generated::WithCallbackMethod_Check<Generated::WithCallbackMethod_Fuzz<
            Generated::WithCallbackMethod_Reduce<Generated::Service>>>>>;
// Unary methods get bytes. A parsed request can take many times as much memory, so it is parsed
// only once its call has been let in.
using ServiceWithRawUnaries = Generated::WithRawCallbackMethod_Run<
    Generated::WithRawCallbackMethod_Plan<Generated::WithRawCallbackMethod_Generate<
        Generated::WithRawCallbackMethod_Describe<ServiceWithStreams>>>>;

class Service final : public ServiceWithRawUnaries {
 public:
  // Both must outlive the service.
  Service(Engine& engine, Dispatcher& dispatcher) : engine_(engine), dispatcher_(dispatcher) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Bytes = grpc::ByteBuffer;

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
  grpc::ServerBidiReactor<v1::RunStreamRequest, v1::RunStreamResponse>* RunStream(
      Context* context) override {
    return Streaming("RunStream", HandleRunStream, *context);
  }
  grpc::ServerBidiReactor<v1::JudgeRequest, v1::JudgeResponse>* Judge(Context* context) override {
    return Streaming("Judge", HandleJudge, *context);
  }
  grpc::ServerBidiReactor<v1::CheckRequest, v1::CheckResponse>* Check(Context* context) override {
    return Streaming("Check", HandleCheck, *context, Urgency::kBackground);
  }
  grpc::ServerBidiReactor<v1::FuzzRequest, v1::FuzzResponse>* Fuzz(Context* context) override {
    return Streaming("Fuzz", HandleFuzz, *context, Urgency::kBackground,
                     &Engine::ShareOfCampaignMemory);
  }
  grpc::ServerBidiReactor<v1::ReduceRequest, v1::ReduceResponse>* Reduce(
      Context* context) override {
    return Streaming("Reduce", HandleReduce, *context, Urgency::kBackground);
  }

  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Unary(const char* method,
                                  absl::StatusOr<Response> (*handle)(Engine&, const Request&,
                                                                     const StopToken&),
                                  Context& context, const Bytes& received, Bytes& to_send) {
    auto* reactor = new UnaryReactor(context, engine_);
    const auto work = [this, handle, reactor, &received, &to_send]() -> absl::Status {
      Request request;
      Bytes consumed = received;
      if (!grpc::SerializationTraits<Request>::Deserialize(&consumed, &request).ok()) {
        return Invalid("the request is no ", Request::descriptor()->full_name(),
                       " message, or has a string that is not UTF-8");
      }
      ASSIGN_OR_RETURN(const Response response, handle(engine_, request, reactor->stop()));
      RETURN_IF_ERROR(reactor->Hold(static_cast<int64_t>(received.Length()), BytesOf(response)));
      bool is_owned = false;
      return grpc::SerializationTraits<Response>::Serialize(response, &to_send, &is_owned).ok()
                 ? absl::OkStatus()
                 : absl::InternalError("the response could not be serialized");
    };
    dispatcher_.Dispatch(method, Urgency::kPrompt, context, work,
                         [reactor](const grpc::Status& status) { reactor->Finish(status); });
    return reactor;
  }

  template <typename Request, typename Response>
  grpc::ServerBidiReactor<Request, Response>* Streaming(
      const char* method,
      absl::Status (*handle)(Engine&, CallStream<Request, Response>&, const StopToken&),
      Context& context, Urgency urgency = Urgency::kPrompt,
      PoolShare (Engine::*share)() = &Engine::ShareOfMemory) {
    const ServerLimits& limits = engine_.limits;
    // The client of a campaign may rightly be busy with its target, and not read for minutes.
    const auto stall = urgency == Urgency::kPrompt ? limits.stall_timeout : limits.idle_timeout;
    auto* reactor = new StreamReactor<Request, Response>(context, {limits.idle_timeout, stall});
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
