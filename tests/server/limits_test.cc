// Deadlines, cancellation, limits, metrics and shutdown.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>

#include "tests/server/test_devices.h"
#include "tests/server/test_server.h"

namespace stridewise {
namespace {

using ::std::chrono::milliseconds;
using ::testing::_;
using ::testing::HasSubstr;

CallOptions Within(milliseconds time) { return {.deadline = StopToken::Clock::now() + time}; }

// Starts a run that holds a worker until it is stopped.
std::future<absl::Status> StartEndlessRun(const TestServer& server, const StopToken& stop) {
  auto run = std::async(std::launch::async, [&] {
    const v1::RunRequest request = Running("return -ones(1)", "device: 'patient'");
    return server.client().Run(request, {}, {.stop = &stop}).status();
  });
  EXPECT_TRUE(Eventually([] { return PatientRuns() == 1; }));
  return run;
}

std::string GetFromLoopback(int port, const std::string& path) {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  const std::string request = "GET " + path + " HTTP/1.0\r\n\r\n";
  EXPECT_EQ(write(descriptor, request.data(), request.size()), std::ssize(request));
  std::string response;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = read(descriptor, piece.data(), piece.size())) > 0;) {
    response.append(piece.data(), size);
  }
  close(descriptor);
  return response;
}

TEST(StopTest, CancellationReachesTheDevice) {
  const TestServer server;
  StopToken stop;
  std::future<absl::Status> run = StartEndlessRun(server, stop);
  stop.Cancel();
  EXPECT_THAT(run.get(), StatusIs(kCancelled, _));
  EXPECT_TRUE(Eventually([] { return PatientRuns() == 0; }));
  ExpectStillServes(server.client());
}

// Each of these would hold the only worker for hours.
TEST(StopTest, ADeadlineFreesTheWorker) {
  const TestServer server({.workers = 1});
  const std::string endless = "x = input(f32, [2**14])\nx = x.expand(2**15, 2**16, -1)\nreturn ";
  for (const v1::RunRequest& request :
       {Running(endless + "x.amax()", "device: 'reference'"), Running(endless + "x.amax()"),
        Running(endless + "x", "delivery: DELIVERY_SUMMARY")}) {
    EXPECT_THAT(server.client().Run(request, {}, Within(milliseconds(300))),
                StatusIs(kDeadlineExceeded, _));
    ExpectStillServes(server.client());
  }
}

TEST(StopTest, ADeadlineEndsTheWaitForAWorker) {
  const TestServer server({.workers = 1});
  StopToken stop;
  std::future<absl::Status> run = StartEndlessRun(server, stop);
  EXPECT_THAT(server.client().Run(Running("return ones(1)"), {}, Within(milliseconds(100))),
              StatusIs(kDeadlineExceeded, _));
  EXPECT_TRUE(Eventually([&] { return server.Metric("stridewise_requests_in_flight") == 1; }));
  EXPECT_EQ(server.Metric("stridewise_workers_busy"), 1);
  stop.Cancel();
  EXPECT_THAT(run.get(), StatusIs(kCancelled, _));
}

TEST(StopTest, ShutdownCancelsWhatOutlastsItsGrace) {
  const TestServer server;
  std::future<absl::Status> run = StartEndlessRun(server, StopToken::Never());
  server.server().Shutdown(milliseconds(50));
  EXPECT_EQ(PatientRuns(), 0);
  EXPECT_THAT(run.get(), StatusIs(kUnavailable, _));
}

TEST(LimitsTest, RefusesACallTooMany) {
  const TestServer server({.calls = 1});
  std::unique_ptr<Session> session = server.client().OpenSession();
  ExpectStillServes(*session);
  EXPECT_THAT(server.client().Describe(), StatusIs(kResourceExhausted, HasSubstr("1 calls")));
  EXPECT_THAT(server.client().Run(Running("return ones(1)")),
              StatusIs(kResourceExhausted, HasSubstr("1 calls")));
  session.reset();
  ExpectStillServes(server.client());
}

TEST(LimitsTest, RefusesAnUploadPastTheBudget) {
  const TestServer server({.memory_bytes = 4 << 20});
  const Tensor large{DType::kU8, ContiguousLayout({32 << 20}),
                     DefaultAllocator().AllocateZeroed(32 << 20).value()};
  EXPECT_THAT(server.client().OpenSession()->Upload(large),
              StatusIs(kResourceExhausted, HasSubstr("memory budget of 4194304")));
  ExpectStillServes(server.client());
}

TEST(LimitsTest, AnIdleStreamGivesItsMemoryBack) {
  const TestServer server({.idle_timeout = milliseconds(500)});
  const std::unique_ptr<Session> session = server.client().OpenSession();
  ASSERT_OK_AND_ASSIGN(const v1::Tensor x, session->Upload(TensorOf(DType::kF32, {1}, {1})));
  EXPECT_TRUE(Eventually([&] { return server.Metric("stridewise_memory_used_bytes") == 0; }));
  EXPECT_THAT(session->Fetch(x), StatusIs(kDeadlineExceeded, HasSubstr("idle")));
}

TEST(LimitsTest, TheCacheForgetsTheLeastRecentlyUsed) {
  const TestServer server({.cached_programs = 2});
  std::string compiled;
  for (const char size : std::string("121312")) {
    const v1::RunRequest request = Running(std::string("return ones(") + size + ")");
    ASSERT_OK_AND_ASSIGN(const RunResult result, server.client().Run(request));
    if (result.response.timings().compile_seconds() > 0) compiled += size;
  }
  EXPECT_EQ(compiled, "1232");
}

TEST(LimitsTest, ManyClientsGetTheirOwnAnswers) {
  const TestServer server({.workers = 2, .cached_programs = 2});
  const auto ask = [&](int client) {
    const std::unique_ptr<Session> session = server.client().OpenSession();
    for (int i = 0; i < 20; ++i) {
      const std::string program = "x = input(i32, [])\nreturn x + " + std::to_string(i % 3);
      const Tensor x = TensorOf(DType::kI32, {}, {100.0 * client});
      ASSERT_OK_AND_ASSIGN(const RunResult result, session->Run(Running(program), {{"x", x}}));
      EXPECT_EQ(NumbersIn(result.outputs.at(0))[0], (100 * client) + (i % 3));
    }
  };
  std::vector<std::future<void>> clients(8);
  for (int client = 0; client < 8; ++client) {
    clients[client] = std::async(std::launch::async, ask, client);
  }
}

TEST(MetricsTest, CountsCallsProgramsAndBytes) {
  const TestServer server({.memory_bytes = 1 << 20});
  const v1::RunRequest request = Running("x = input(f32, [3])\nreturn x.sum()");
  for (int i = 0; i < 2; ++i) {
    ASSERT_THAT(server.client().Run(request, {{"x", TensorOf(DType::kF32, {3}, {1, 2, 3})}}),
                IsOk());
  }
  EXPECT_FALSE(server.client().Run(Running("?")).ok());
  EXPECT_FALSE(server.client().Plan({}).ok());
  for (const auto& [series, value] : std::vector<std::pair<std::string, double>>{
           {R"(requests_total{code="OK",method="RunStream"})", 3},
           {R"(requests_total{code="INVALID_ARGUMENT",method="Plan"})", 1},
           {R"(request_duration_seconds_count{method="Plan"})", 1},
           {R"(programs_total{code="OK"})", 2},
           {R"(programs_total{code="INVALID_ARGUMENT"})", 1},
           {R"(program_cache_lookups_total{result="hit"})", 1},
           {R"(compile_duration_seconds_count{device="cpu"})", 1},
           {R"(run_duration_seconds_count{device="cpu"})", 2},
           {"received_bytes_total", 24},
           {"sent_bytes_total", 8},
           {"memory_budget_bytes", 1 << 20}}) {
    EXPECT_EQ(server.Metric("stridewise_" + series), value) << series;
  }
}

TEST(MetricsTest, AreServedOverHttp) {
  ASSERT_OK_AND_ASSIGN(const auto server, Server::Start({.metrics = "127.0.0.1:0"}));
  ExpectStillServes(Client(server->InProcessChannel()));
  const std::string address = server->metrics_address();
  const int port = std::stoi(address.substr(address.find(':') + 1));
  EXPECT_THAT(GetFromLoopback(port, "/metrics"),
              testing::AllOf(HasSubstr("200 OK"), HasSubstr("stridewise_workers_busy 0"),
                             HasSubstr(R"(stridewise_programs_total{code="OK"} 1)")));
  EXPECT_THAT(Server::Start({.metrics = address}),
              StatusIs(kUnavailable, HasSubstr("cannot serve metrics")));
}

TEST(StartTest, RefusesATakenPortAndBadOptions) {
  const TestServer first;
  EXPECT_THAT(Server::Start({.listen = first.server().address()}),
              StatusIs(kUnavailable, HasSubstr("cannot listen")));
  for (const ServerOptions& options : std::vector<ServerOptions>{{.listen = "50051"},
                                                                 {.listen = "127.0.0.1:70000"},
                                                                 {.limits = {.calls = 0}},
                                                                 {.limits = {.workers = -1}},
                                                                 {.devices = {}},
                                                                 {.log_level = "loud"}}) {
    EXPECT_THAT(Server::Start(options), StatusIs(kInvalidArgument, _));
  }
}

}  // namespace
}  // namespace stridewise
