// The gRPC service: admits each call, and runs its handler on a thread of the server's own.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "proto/wire/text.h"
#include "server/handlers.h"
#include "server/reactors.h"
#include "server/stopwatch.h"
#include "server/thread_pool.h"
#include "stridewise/v1/service.grpc.pb.h"

namespace stridewise {

template <typename Request, typename Response>
class ReactorStream final : public wire::Stream<Request, Response> {
 public:
  ReactorStream(StreamReactor<Request, Response>& reactor, Engine& engine)
      : wire::Stream<Request, Response>(wire::Side::kServer, engine.memory),
        reactor_(reactor),
        metrics_(engine.metrics) {}
  ~ReactorStream() override { reactor_.Flush(); }

 private:
  absl::StatusOr<bool> Read(Request& message) override {
    ASSIGN_OR_RETURN(const bool received, reactor_.Read(message));
    if (!received) return false;
    if (message.kind_case() == Request::KIND_NOT_SET && message.chunks().empty()) {
      return Invalid("a message is empty, or of a kind that this server does not know");
    }
    metrics_.CountReceived(wire::BytesIn(message.chunks()));
    return true;
  }

  absl::Status Write(Response message) override {
    metrics_.CountSent(wire::BytesIn(message.chunks()));
    return reactor_.Write(std::move(message));
  }

  StreamReactor<Request, Response>& reactor_;
  Metrics& metrics_;
};

class Service final : public v1::StridewiseService::CallbackService {
 public:
  // `engine` must outlive the service.
  explicit Service(Engine& engine) : engine_(engine), threads_(engine.limits.calls) {}

 private:
  using Context = grpc::CallbackServerContext;

  grpc::ServerUnaryReactor* Run(Context* context, const v1::RunRequest* request,
                                v1::RunResponse* response) override {
    return Unary("Run", HandleRun, *context, *request, *response);
  }
  grpc::ServerUnaryReactor* Plan(Context* context, const v1::PlanRequest* request,
                                 v1::PlanResponse* response) override {
    return Unary("Plan", HandlePlan, *context, *request, *response);
  }
  grpc::ServerUnaryReactor* Generate(Context* context, const v1::GenerateRequest* request,
                                     v1::GenerateResponse* response) override {
    return Unary("Generate", HandleGenerate, *context, *request, *response);
  }
  grpc::ServerUnaryReactor* Describe(Context* context, const v1::DescribeRequest* request,
                                     v1::DescribeResponse* response) override {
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
    return Streaming("Check", HandleCheck, *context);
  }
  grpc::ServerBidiReactor<v1::FuzzRequest, v1::FuzzResponse>* Fuzz(Context* context) override {
    return Streaming("Fuzz", HandleFuzz, *context);
  }
  grpc::ServerBidiReactor<v1::ReduceRequest, v1::ReduceResponse>* Reduce(
      Context* context) override {
    return Streaming("Reduce", HandleReduce, *context);
  }

  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Unary(const char* method,
                                  absl::StatusOr<Response> (*handle)(Engine&, const Request&,
                                                                     const StopToken&),
                                  const Context& context, const Request& request,
                                  Response& response) {
    auto* reactor = new UnaryReactor(context);
    const auto work = [this, handle, reactor, &request, &response]() -> absl::Status {
      ASSIGN_OR_RETURN(response, handle(engine_, request, reactor->stop()));
      return absl::OkStatus();
    };
    Dispatch(method, work, [reactor](const grpc::Status& status) { reactor->Finish(status); });
    return reactor;
  }

  template <typename Request, typename Response>
  grpc::ServerBidiReactor<Request, Response>* Streaming(
      const char* method,
      absl::Status (*handle)(Engine&, wire::Stream<Request, Response>&, const StopToken&),
      Context& context) {
    auto* reactor = new StreamReactor<Request, Response>(context, engine_.limits.idle_timeout);
    const auto work = [this, handle, reactor] {
      ReactorStream<Request, Response> stream(*reactor, engine_);
      return handle(engine_, stream, reactor->stop());
    };
    Dispatch(method, work, [reactor](const grpc::Status& status) { reactor->Finish(status); });
    return reactor;
  }

  // Calls `finish` once, with the status of `work` or with the reason why it was not started.
  void Dispatch(const char* method, std::function<absl::Status()> work,
                std::function<void(const grpc::Status&)> finish) {
    const Stopwatch stopwatch;
    absl::StatusOr<Slots::Slot> taken = engine_.calls.TakeOrRefuse();
    if (!taken.ok()) {
      finish(Conclude(method, taken.status(), stopwatch.seconds()));
      return;
    }
    threads_.Submit([this, method, stopwatch, work = std::move(work), finish = std::move(finish),
                     slot = std::make_shared<Slots::Slot>(*std::move(taken))] {
      const absl::Status status = CatchExceptions(work);
      slot->reset();  // Before the client hears, and calls again.
      finish(Conclude(method, status, stopwatch.seconds()));
    });
  }

  static absl::Status CatchExceptions(const std::function<absl::Status()>& work) {
    try {
      return work();
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("the server ran out of memory");
    } catch (const std::exception& exception) {
      return absl::InternalError(exception.what());
    }
  }

  // Records the end of a call, and gives its status in a form that reaches the client.
  grpc::Status Conclude(const char* method, const absl::Status& status, double seconds) {
    // The message travels percent-encoded, in trailers that clients refuse beyond 8 KiB.
    constexpr size_t kMaxMessageBytes = 2000;
    const std::string message = wire::ToUtf8(status.message(), kMaxMessageBytes);
    engine_.metrics.CountRequest(method, status.code(), seconds);
    const Log::Level level = absl::IsInternal(status) ? Log::Level::kError : Log::Level::kDebug;
    if (engine_.log.Shows(level)) {
      engine_.log.Write(level, absl::StrCat(method, " took ", seconds, " s: ",
                                            absl::StatusCodeToString(status.code()), " ", message));
    }
    return {static_cast<grpc::StatusCode>(status.code()), message};
  }

  Engine& engine_;
  ThreadPool threads_;
};

}  // namespace stridewise
