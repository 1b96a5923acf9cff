#include "server/server.h"

#include <mutex>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/engine.h"
#include "server/service.h"

namespace stridewise {
namespace {

// The part of "host:port" before the colon.
absl::StatusOr<std::string> HostOf(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return Invalid("'", address, "' is not an address such as ", kDefaultAddress);
  }
  return address.substr(0, colon);
}

bool IsSocketFile(absl::string_view address) { return absl::StartsWith(address, "unix:"); }

bool IsLoopback(absl::string_view host) {
  return host == "localhost" || host == "[::1]" || absl::StartsWith(host, "127.");
}

// gRPC keeps these switches for the whole process.
void EnableStandardServices() {
  static std::once_flag once;
  std::call_once(once, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
}

class GrpcServer final : public Server {
 public:
  GrpcServer(const ServerOptions& options, Log log)
      : engine_(options, std::move(log)), service_(engine_) {}
  ~GrpcServer() override { Shutdown({}); }

  absl::Status ExposeMetrics(const std::string& address) {
    if (address.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string host, HostOf(address));
    ASSIGN_OR_RETURN(const int port, engine_.metrics.Expose(address));
    metrics_address_ = absl::StrCat(host, ":", port);
    engine_.log.Write(Log::Level::kInfo, "metrics at http://" + metrics_address_ + "/metrics");
    return absl::OkStatus();
  }

  absl::Status Listen(const std::string& address) {
    EnableStandardServices();
    grpc::ServerBuilder builder;
    builder.RegisterService(&service_);
    builder.SetMaxReceiveMessageSize(wire::kMaxMessageBytes);
    // Otherwise a second server on the same port would start, and get half of the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    std::string host;
    int port = 0;
    if (!address.empty()) {
      ASSIGN_OR_RETURN(host, IsSocketFile(address) ? address : HostOf(address));
      builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(absl::StrCat(
          "cannot listen on ", address,
          IsSocketFile(address) ? ": the folder is not writable, or the path is too long"
                                : ": the port is taken, or the host is not this one"));
    }
    server_->GetHealthCheckService()->SetServingStatus(v1::StridewiseService::service_full_name(),
                                                       true);
    if (!address.empty()) Announce(host, port);
    return absl::OkStatus();
  }

  std::string address() const override { return address_; }
  std::string metrics_address() const override { return metrics_address_; }
  std::string MetricsPage() const override { return engine_.metrics.Page(); }

  std::shared_ptr<grpc::Channel> InProcessChannel() override {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(wire::kMaxMessageBytes);
    return server_->InProcessChannel(arguments);
  }

  void Shutdown(std::chrono::milliseconds grace) override {
    if (server_ == nullptr) return;
    std::call_once(shut_down_, [&] {
      engine_.log.Write(Log::Level::kInfo, "shutting down");
      server_->GetHealthCheckService()->Shutdown();
      server_->Shutdown(std::chrono::system_clock::now() + grace);
    });
  }

 private:
  void Announce(const std::string& host, int port) {
    address_ = IsSocketFile(host) ? host : absl::StrCat(host, ":", port);
    if (!IsSocketFile(host) && !IsLoopback(host)) {
      engine_.log.Write(Log::Level::kWarning,
                        "calls are neither encrypted nor authenticated: trust this network");
    }
    engine_.log.Write(Log::Level::kInfo,
                      absl::StrCat("stridewise ", Version(), " is listening on ", address_));
  }

  Engine engine_;
  Service service_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
  std::string metrics_address_;
  std::once_flag shut_down_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  RETURN_IF_ERROR(CheckServerOptions(options));
  ASSIGN_OR_RETURN(Log log, Log::Open(options.log_level));
  auto server = std::make_unique<GrpcServer>(options, std::move(log));
  RETURN_IF_ERROR(server->ExposeMetrics(options.metrics));
  RETURN_IF_ERROR(server->Listen(options.listen));
  return server;
}

}  // namespace stridewise
