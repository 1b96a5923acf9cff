#include "server/server.h"

#include <mutex>
#include <utility>

#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/engine.h"
#include "server/limits.h"
#include "server/listening.h"
#include "server/overhead.h"
#include "server/service.h"

namespace stridewise {
namespace {

// A client that reconnects looks its server's name up again, and so finds new replicas and
// certificates. Calls in progress stay on the old connection.
constexpr int kConnectionAgeMs = 5 * 60 * 1000;
// Pings find a peer that has vanished, and free what its calls hold.
constexpr int kPingIntervalMs = 60 * 1000;
constexpr int kShortestPingIntervalMs = 10 * 1000;
// For all messages that gRPC is receiving. Past it, gRPC ends calls to make room.
constexpr size_t kMostMessageBytes = size_t{2} << 30U;
constexpr int kMostOwnThreads = 64;
constexpr int kMostStreamsOfConnection = 4096;

// gRPC keeps these switches for the whole process.
void EnableStandardServices() {
  static std::once_flag once;
  std::call_once(once, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
}

// A gRPC server with the health service.
struct Endpoint {
  std::unique_ptr<grpc::Server> server;
  std::string address;  // With the port that was bound.
};

// Without an address, it is only embedded.
absl::StatusOr<Endpoint> StartEndpoint(
    grpc::ServerBuilder& builder, const std::string& address,
    const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  // gRPC receives a unary request whole, and serves health and reflection, before any limit of
  // ours.
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(kMostMessageBytes).SetMaxThreads(kMostOwnThreads));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMostStreamsOfConnection);
  // Otherwise a second server on the same port would start, and get half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  std::string host;
  int port = 0;
  if (!address.empty()) {
    ASSIGN_OR_RETURN(host, HostOf(address));
    builder.AddListeningPort(address, credentials, &port);
  }
  Endpoint endpoint{builder.BuildAndStart()};
  if (endpoint.server == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", address,
                     IsSocketFile(address) ? ": the folder is not writable, or the path is too long"
                                           : ": the port is taken, or the host is not this one"));
  }
  endpoint.server->GetHealthCheckService()->SetServingStatus(
      v1::StridewiseService::service_full_name(), true);
  endpoint.address = address.empty() || IsSocketFile(host) ? host : absl::StrCat(host, ":", port);
  return endpoint;
}

bool IsShared(const ServerOptions& options) {
  return !options.listen.empty() && !IsSocketFile(options.listen);
}

class GrpcServer final : public Server {
 public:
  GrpcServer(const ServerOptions& options, Log log, std::unique_ptr<TokenFile> tokens)
      : engine_(options, std::move(log)),
        dispatcher_(engine_, std::move(tokens), IsShared(options)),
        service_(engine_, dispatcher_) {}
  ~GrpcServer() override { Shutdown({}); }

  absl::Status ExposeMetrics(const std::string& address) {
    if (address.empty()) return absl::OkStatus();
    if (IsSocketFile(address)) return Invalid("metrics need a host:port, not ", address);
    ASSIGN_OR_RETURN(const std::string host, HostOf(address));
    ASSIGN_OR_RETURN(const int port, engine_.metrics.Expose(address));
    metrics_address_ = absl::StrCat(host, ":", port);
    engine_.log.Write(Log::Level::kInfo, "metrics at http://" + metrics_address_ + "/metrics");
    return absl::OkStatus();
  }

  absl::Status Listen(const ServerOptions& options) {
    EnableStandardServices();
    grpc::ServerBuilder builder;
    builder.RegisterService(&service_);
    builder.SetMaxReceiveMessageSize(wire::kMaxMessageBytes);
    // A stream that is not being read then buffers a few chunks, where gRPC would grow to dozens.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES,
                               static_cast<int>(kLookaheadBytes));
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, static_cast<int>(wire::kChunkBytes));
    if (IsShared(options)) {
      builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, kConnectionAgeMs);
      builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
    }
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                               kShortestPingIntervalMs);
    if (!options.listen.empty()) {
      ASSIGN_OR_RETURN(credentials_, CredentialsFor(options, engine_.log));
    }
    ASSIGN_OR_RETURN(main_, StartEndpoint(builder, options.listen, credentials_.grpc));
    if (!options.health.empty()) {
      grpc::ServerBuilder bare;
      ASSIGN_OR_RETURN(health_,
                       StartEndpoint(bare, options.health, grpc::InsecureServerCredentials()));
      engine_.log.Write(Log::Level::kInfo, "health at " + health_.address);
    }
    if (!options.listen.empty()) Announce(options.security);
    return absl::OkStatus();
  }

  std::string address() const override { return main_.address; }
  std::string metrics_address() const override { return metrics_address_; }
  std::string health_address() const override { return health_.address; }
  std::string MetricsPage() const override { return engine_.metrics.Page(); }

  std::shared_ptr<grpc::Channel> InProcessChannel() override {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(wire::kMaxMessageBytes);
    return main_.server->InProcessChannel(arguments);
  }

  void BeginDrain() override {
    if (!engine_.is_serving.exchange(false)) return;
    engine_.log.Write(Log::Level::kInfo, "shutting down");
    for (const Endpoint* endpoint : {&main_, &health_}) {
      if (endpoint->server != nullptr) endpoint->server->GetHealthCheckService()->Shutdown();
    }
  }

  void Shutdown(std::chrono::milliseconds grace) override {
    if (main_.server == nullptr) return;
    std::call_once(shut_down_, [&] {
      BeginDrain();
      main_.server->Shutdown(std::chrono::system_clock::now() + grace);
      if (health_.server != nullptr) health_.server->Shutdown(std::chrono::system_clock::now());
    });
  }

 private:
  void Announce(const ServerSecurity& security) const {
    const bool is_known = !security.token_file.empty() || !security.tls_client_ca.empty();
    const bool is_encrypted = !security.tls_certificate.empty();
    if (!IsLocal(HostOf(main_.address).value_or("")) && !(is_known && is_encrypted)) {
      const char* lack = is_known ? "not encrypted" : "not authenticated";
      if (!is_known && !is_encrypted) lack = "neither encrypted nor authenticated";
      engine_.log.Write(Log::Level::kWarning,
                        absl::StrCat("calls are ", lack, ": trust this network"));
    }
    engine_.log.Write(Log::Level::kInfo,
                      absl::StrCat("stridewise ", Version(), " is listening on ", main_.address));
  }

  Engine engine_;
  Dispatcher dispatcher_;
  Service service_;
  Credentials credentials_;
  Endpoint main_;
  Endpoint health_;
  std::string metrics_address_;
  std::once_flag shut_down_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  if (options.devices.empty()) return Invalid("a server needs at least one device");
  RETURN_IF_ERROR(CheckLimits(options.limits));
  ASSIGN_OR_RETURN(Log log, Log::Open(options.log_level, options.log_format));
  std::unique_ptr<TokenFile> tokens;
  if (!options.security.token_file.empty()) {
    const auto warn = [log](const absl::Status& error) {
      log.Write(Log::Level::kWarning, absl::StrCat("the earlier tokens hold: ", error.message()));
    };
    ASSIGN_OR_RETURN(tokens, TokenFile::Open(options.security.token_file, warn));
  }
  auto server = std::make_unique<GrpcServer>(options, std::move(log), std::move(tokens));
  RETURN_IF_ERROR(server->ExposeMetrics(options.metrics));
  RETURN_IF_ERROR(server->Listen(options));
  return server;
}

}  // namespace stridewise
