// Configured limits, busy servers and replicas.
#include <sys/resource.h>

#include <filesystem>
#include <future>
#include <thread>

#include "google/protobuf/unknown_field_set.h"
#include "grpcpp/create_channel.h"
#include "server/patience.h"
#include "stridewise/v1/service.grpc.pb.h"
#include "tests/server/test_server.h"

namespace stridewise {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::HasSubstr;

// Not in a session, which is never tried again.
void ExpectRuns(const Client& client) {
  ASSERT_OK_AND_ASSIGN(const RunResult result, client.Run(Running("return arange(5).sum()")));
  EXPECT_THAT(NumbersIn(result.outputs.at(0)), testing::ElementsAre(10));
}

TEST(ConfiguredLimitsTest, EachRefusalNamesItsLimit) {
  const TestServer server(
      {.tensor_bytes = 4000, .text_bytes = 100, .nodes = 5, .nesting = 6, .rank = 3});
  for (const auto& [program, cause] : std::vector<std::pair<std::string, std::string>>{
           {"return ones(1001)", "limit on one is 4000"},
           {"return input(f32, [1001]).sum()", "limit on one is 4000"},
           {"return ones(1) #" + std::string(100, '.'), "limit is 100"},
           {"x = ones(1)\nfor i in range(9):\n  x = x + x\nreturn x", "limit of 5 ops"},
           {"return ((((((ones(1)))))))", "more than 6 deep"},
           {"return ones(1, 1, 1, 1)", "limit is 3"}}) {
    const absl::Status status = server.client().Run(Running(program)).status();
    EXPECT_THAT(std::string(status.message()), HasSubstr(cause)) << program;
    EXPECT_FALSE(IsRetryable(status));
  }
  EXPECT_THAT(server.client().Run(Running("return (ones(10, 10, 10) + 1)")), IsOk());
  EXPECT_EQ(server.client().Describe().value().limits().nesting(), 6);
  EXPECT_THAT(Server::Start({.limits = {.rank = 65}}),
              StatusIs(kInvalidArgument, HasSubstr("at most 64")));
}

TEST(ConfiguredLimitsTest, CompilingEndsAtItsLimit) {
  const TestServer server({.compile_time = milliseconds(1)});
  EXPECT_THAT(server.client().Run(Running(
                  "x = input(f32, [9])\nfor i in range(20000):\n  x = x.sin() + i\nreturn x")),
              StatusIs(kResourceExhausted, HasSubstr("limit of 1 ms")));
}

TEST(ConfiguredLimitsTest, AFuzzCallEndsAtItsLimitWithWhatItHasDone) {
  const TestServer server({.campaign_time = milliseconds(1)});
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary summary,
                       server.client().Fuzz(Proto<v1::Campaign>(
                           "block { end: 1000000000 } target { device: 'reference' }")));
  EXPECT_GT(summary.programs(), 0);
  EXPECT_LT(summary.programs(), 1000000000);
}

TEST(PatienceTest, ATrickleUsesItUpAndAStreamDoesNot) {
  Patience patience(seconds(600), seconds(60));
  EXPECT_EQ(patience.left(), seconds(600));
  for (int message = 0; message < 100; ++message) {
    patience.OnWait(seconds(10));
    patience.OnMessage(1 << 20, true);
  }
  EXPECT_EQ(patience.left(), seconds(60));
  for (int message = 0; message < 7; ++message) {
    patience.OnWait(seconds(10));
    patience.OnMessage(1, true);
  }
  EXPECT_LT(patience.left(), seconds(0));
  patience.OnMessage(0, false);
  EXPECT_EQ(patience.left(), seconds(600));
}

TEST(PatienceTest, EachQuestionOfABatchGetsTheIdleTime) {
  Patience patience(seconds(600), seconds(60));
  patience.OnQuestions(32);
  EXPECT_EQ(patience.left(), seconds(19200));
  patience.OnMessage(0, false);
  EXPECT_EQ(patience.left(), seconds(600));
}

std::unique_ptr<v1::StridewiseService::Stub> StubFor(const TestServer& server) {
  return v1::StridewiseService::NewStub(
      grpc::CreateChannel(server.server().address(), grpc::InsecureChannelCredentials()));
}

TEST(OverloadTest, AStalledUploadGivesItsMemoryBack) {
  const TestServer server({.stall_timeout = milliseconds(200)});
  grpc::ClientContext context;
  const auto call = StubFor(server)->RunStream(&context);
  ASSERT_TRUE(
      call->Write(Proto<v1::RunStreamRequest>("chunks { storage: 1 size: 9999 data: 'a' }")));
  EXPECT_THAT(call->Finish().error_message(), HasSubstr("fell behind"));
  EXPECT_EQ(server.Metric("stridewise_memory_used_bytes"), 0);
}

TEST(OverloadTest, AFullQueueRefusesAtOnceAndSaysWhenToComeBack) {
  const TestServer server({.workers = 1, .queued = 1});
  StopToken stop;
  const auto hold = [&] {
    server.client()
        .Run(Running("return -ones(1)", "device: 'patient'"), {}, {.stop = &stop})
        .IgnoreError();
  };
  const std::jthread running(hold);
  const std::jthread waiting(hold);
  EXPECT_TRUE(Eventually([&] { return server.Metric("stridewise_queue_depth") == 1; }));

  grpc::ClientContext context;
  context.AddMetadata("x-request-id", "mine-7");
  v1::RunResponse response;
  const grpc::Status status = StubFor(server)->Run(&context, Running("return ones(1)"), &response);
  EXPECT_EQ(status.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(status.error_message(), HasSubstr("limit of 1 programs in the queue"));
  EXPECT_EQ(context.GetServerTrailingMetadata().find("x-request-id")->second, "mine-7");
  EXPECT_EQ(context.GetServerTrailingMetadata().count("grpc-retry-pushback-ms"), 1);
  google::protobuf::UnknownFieldSet details;
  ASSERT_TRUE(details.ParseFromString(status.error_details()));
  EXPECT_EQ(details.field(0).varint(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(status.error_details(), testing::AllOf(HasSubstr("google.rpc.RetryInfo"),
                                                     HasSubstr("BUSY"), HasSubstr("mine-7")));

  const std::jthread patient([&] { ExpectRuns(Client::Connect(server.server().address())); });
  EXPECT_TRUE(Eventually([&] {
    return server.Metric(R"(stridewise_programs_total{code="RESOURCE_EXHAUSTED"})") >= 3;
  }));
  EXPECT_EQ(server.Metric("stridewise_queue_duration_seconds_count"), 1);
  stop.Cancel();
}

TEST(OverloadTest, AClientWaitsForMemoryThatAnotherHolds) {
  const TestServer server({.memory_bytes = 1 << 20});
  const Tensor half = TensorOf(DType::kF64, {80000}, std::vector<double>(80000, 1));
  std::unique_ptr<Session> holder = server.client().OpenSession();
  ASSERT_THAT(holder->Upload(half), IsOk());
  const Client client = Client::Connect(server.server().address());
  auto sum = std::async(std::launch::async, [&] {
    return client.Run(Running("x = input(f64, [80000])\nreturn x.sum()"), {{"x", half}});
  });
  EXPECT_TRUE(Eventually([&] {
    return server.Metric(
               R"(stridewise_requests_total{code="RESOURCE_EXHAUSTED",method="RunStream"})") > 0;
  }));
  const std::string text = "return input(u8, [500000], strides=[0], storage=[1] * 500000)[:1]";
  EXPECT_TRUE(IsRetryable(server.client().OpenSession()->Run(Running(text)).status()));
  holder.reset();
  EXPECT_THAT(NumbersIn(sum.get().value().outputs[0]), testing::ElementsAre(80000));
}

TEST(OverloadTest, TheBudgetHasRoomForTheServerUnlessOneCallNeedsItAll) {
  const TestServer server({.memory_bytes = 256 << 20});
  const auto ones = [](int mebibytes, const std::string& fields = "") {
    return Running(absl::StrCat("return ones([", mebibytes << 20, "], dtype=u8)"),
                   "delivery: DELIVERY_NONE " + fields);
  };
  EXPECT_THAT(server.client().Run(ones(250)), IsOk());
  const std::unique_ptr<Session> holder = server.client().OpenSession();
  ASSERT_THAT(holder->Run(ones(80, "keep: true")), IsOk());
  EXPECT_TRUE(IsRetryable(server.client().OpenSession()->Run(ones(80)).status()));
  EXPECT_THAT(server.client().Run(ones(10)), IsOk());
}

// Takes two bytes a node on the wire, and about 300 once it is parsed.
v1::RunRequest WithEmptyNodes(int count) {
  std::string nodes(size_t{2} * count, '\0');
  for (size_t k = 0; k < nodes.size(); k += 2) nodes[k] = (v1::Graph::kNodesFieldNumber * 8) + 2;
  v1::RunRequest request;
  v1::Program& program = *request.mutable_program();
  v1::Program::GetReflection()->MutableUnknownFields(&program)->AddLengthDelimited(
      v1::Program::kGraphFieldNumber, nodes);
  return request;
}

TEST(OverloadTest, ARequestThatWouldOutgrowTheBudgetIsNotParsed) {
  const TestServer server({.memory_bytes = 256 << 20});
  const v1::RunRequest request = WithEmptyNodes(2000000);
  const absl::Status streamed = server.client().Run(request).status();
  EXPECT_THAT(streamed,
              StatusIs(kResourceExhausted, HasSubstr("over 268435456 bytes once parsed")));
  EXPECT_FALSE(IsRetryable(streamed));
  grpc::ClientContext context;
  v1::RunResponse response;
  EXPECT_THAT(StubFor(server)->Run(&context, request, &response).error_message(),
              HasSubstr("over 268435456 bytes once parsed"));
  ExpectStillServes(server.client());
}

TEST(OverloadTest, ARequestWaitsForRoomToBeParsed) {
  const TestServer server({.memory_bytes = 256 << 20});
  const v1::RunRequest request = WithEmptyNodes(200000);
  std::unique_ptr<Session> holder = server.client().OpenSession();
  ASSERT_THAT(holder->Run(Running("return ones([80 * 2 ** 20], dtype=u8)",
                                  "delivery: DELIVERY_NONE keep: true")),
              IsOk());
  const absl::Status busy = server.client().OpenSession()->Run(request).status();
  EXPECT_THAT(busy, StatusIs(kResourceExhausted, HasSubstr("a parsed request of")));
  EXPECT_TRUE(IsRetryable(busy));
  holder.reset();
  EXPECT_EQ(Client::Connect(server.server().address()).Run(request).status().code(),
            kInvalidArgument);
}

TEST(OverloadTest, AProgramDoesNotWaitForWhatItsOwnCallHolds) {
  const TestServer server({.memory_bytes = 256 << 20});
  auto request = Proto<v1::RunRequest>(R"pb(
    delivery: DELIVERY_NONE
    program {
      graph {
        inputs { name: "x" dtype: "u8" shape: 41943040 }
        outputs: "x"
      }
    })pb");
  request.mutable_program()->mutable_graph()->mutable_inputs(0)->mutable_storage()->resize(40
                                                                                           << 20);
  EXPECT_THAT(server.client().OpenSession()->Run(request), IsOk());
  grpc::ClientContext context;
  v1::RunResponse response;
  EXPECT_EQ(StubFor(server)->Run(&context, request, &response).error_message(), "");
}

TEST(OverloadTest, AStreamsMessagesCountUntilItEnds) {
  const TestServer server({.memory_bytes = 64 << 20});
  const auto overhead = [&] { return server.Metric("stridewise_memory_overhead_bytes"); };
  grpc::ClientContext context;
  const auto call = StubFor(server)->RunStream(&context);
  auto step = Proto<v1::RunStreamRequest>("chunks { storage: 1 size: 9000000 }");
  step.mutable_chunks(0)->set_data(std::string(1 << 20, 'x'));
  ASSERT_TRUE(call->Write(step));
  EXPECT_TRUE(Eventually([&] { return overhead() >= 5 << 20; }));
  context.TryCancel();
  call->Finish();
  EXPECT_TRUE(Eventually([&] { return overhead() == 0; }));
}

TEST(OverloadTest, AnUnreadUnaryResponseCountsAndIsDroppedInTime) {
  const TestServer server({.memory_bytes = 64 << 20, .stall_timeout = milliseconds(500)});
  const auto overhead = [&] { return server.Metric("stridewise_memory_overhead_bytes"); };
  grpc::ChannelArguments arguments;  // The client's window takes in only the response's start.
  arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 1024);
  const auto stub = v1::StridewiseService::NewStub(grpc::CreateCustomChannel(
      server.server().address(), grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  const auto call = stub->AsyncRun(&context, Running("return ones([100000], dtype=u8)"), &queue);
  call->ReadInitialMetadata(&queue);
  void* tag = nullptr;
  bool is_ok = false;
  ASSERT_TRUE(queue.Next(&tag, &is_ok));
  EXPECT_GE(overhead(), 100000);
  EXPECT_TRUE(Eventually([&] { return overhead() == 0; }));
  v1::RunResponse response;
  grpc::Status status;
  call->Finish(&response, &status, &queue);
  ASSERT_TRUE(queue.Next(&tag, &is_ok));
  EXPECT_EQ(status.error_code(), grpc::CANCELLED);
}

TEST(OverloadTest, ACampaignsInputsCountAgainstTheBudget) {
  const TestServer server({.memory_bytes = 1 << 20});
  auto campaign = Proto<v1::Campaign>("block { end: 1 } target { client: 'mine' }");
  campaign.mutable_block()->mutable_template_file()->set_contents("return input(f32, [200000])[0]");
  EXPECT_THAT(server.client().Fuzz(campaign),
              StatusIs(kResourceExhausted, HasSubstr("budget of 524288")));
}

TEST(OverloadTest, ACampaignOfLargeProgramsTakesThemAFewAtATime) {
  const TestServer server({.memory_bytes = 8 << 20});
  auto campaign = Proto<v1::Campaign>("block { end: 32 } target { device: 'cpu' }");
  campaign.mutable_block()->mutable_template_file()->set_contents("return input(f64, [20000])[0]");
  ASSERT_OK_AND_ASSIGN(const v1::CampaignSummary summary, server.client().Fuzz(campaign));
  EXPECT_EQ(summary.programs(), 32);
}

TEST(OverloadTest, WhatADevicesProcessWouldHoldCountsAgainstTheBudget) {
  const TestServer server({.memory_bytes = 256 << 20});
  const absl::Status status = server.client()
                                  .OpenChecker(Proto<v1::Target>("device: 'cpu'"))
                                  ->Check(CaseOf("return input(f64, [12000000])[0]"))
                                  .status();
  EXPECT_THAT(status, StatusIs(kResourceExhausted, HasSubstr("the device's copy")));
  EXPECT_FALSE(IsRetryable(status));
}

TEST(OverloadTest, CachedProgramsGiveUpTheirTensorsToARun) {
  const TestServer server({.memory_bytes = 16 << 20});
  ASSERT_THAT(server.client().Run(Running("return input(u8, [50000], data=[1] * 50000)[0]")),
              IsOk());
  EXPECT_TRUE(Eventually([&] { return server.Metric("stridewise_memory_used_bytes") == 50000; }));
  EXPECT_THAT(
      Client::Connect(server.server().address())
          .Run(Running("return ones([2 ** 24 - 20000], dtype=u8)", "delivery: DELIVERY_NONE")),
      IsOk());
}

TEST(OverloadTest, CampaignsGiveWayToRuns) {
  const TestServer server;
  const auto lowest_priority = [] {
    int most = -20;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      most = std::max(most, getpriority(PRIO_PROCESS, std::stoi(task.path().filename())));
    }
    return most;
  };
  const int own = getpriority(PRIO_PROCESS, 0);
  ExpectStillServes(server.client());
  EXPECT_EQ(lowest_priority(), own);
  ASSERT_THAT(
      server.client().Fuzz(Proto<v1::Campaign>("block { end: 1 } target { device: 'reference' }")),
      IsOk());
  EXPECT_EQ(lowest_priority(), std::min(own + 10, 19));
}

TEST(ReplicasTest, AFirstCallThatIsDroppedGoesToAnotherAddressOfTheSameName) {
  const std::array<TestServer, 2> servers = {TestServer(), TestServer()};
  const Client client = Client::Connect(
      absl::StrCat("ipv4:", servers[0].server().address(), ",", servers[1].server().address()));
  StopToken stop;
  const std::jthread call([&] {
    EXPECT_EQ(client.Run(Running("return -ones(1)", "device: 'patient'"), {}, {.stop = &stop})
                  .status()
                  .code(),
              kCancelled);
  });
  const auto has_it = [&](int k) { return servers[k].Metric("stridewise_workers_busy") == 1; };
  EXPECT_TRUE(Eventually([&] { return has_it(0) || has_it(1); }));
  const int first = has_it(0) ? 0 : 1;
  servers[first].server().Shutdown({});
  EXPECT_TRUE(Eventually([&] { return has_it(1 - first); }));
  stop.Cancel();
}

TEST(ReplicasTest, CallsTakeTurnsAndNoneFailsWhenOneDrains) {
  const TestServer first;
  const TestServer second;
  const Client client =
      Client::Connect(first.server().address() + ", " + second.server().address());
  const std::unique_ptr<Checker> checker =
      client.OpenChecker(Proto<v1::Target>("device: 'reference'"));
  const std::unique_ptr<Checker> other =
      client.OpenChecker(Proto<v1::Target>("device: 'reference'"));
  std::vector<std::jthread> load;
  load.reserve(4);
  for (int k = 0; k < 4; ++k) {
    load.emplace_back([&](const std::stop_token& end) {
      while (!end.stop_requested()) ExpectRuns(client);
    });
  }
  const auto runs = [](const TestServer& server) {
    return server.Metric(R"(stridewise_programs_total{code="OK"})");
  };
  EXPECT_TRUE(Eventually([&] { return runs(first) > 20 && runs(second) > 20; }));
  first.server().BeginDrain();
  EXPECT_FALSE(first.client().IsServing().value());
  ExpectStillServes(first.client());
  first.server().Shutdown(milliseconds(100));
  const double before = runs(second);
  EXPECT_TRUE(Eventually([&] { return runs(second) > before + 20; }));
  for (Checker* own : {checker.get(), other.get()}) {
    EXPECT_EQ(own->Check(CaseOf("return ones(1)")).value().verdict(), v1::VERDICT_PASS);
  }
}

}  // namespace
}  // namespace stridewise
