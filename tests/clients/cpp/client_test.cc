#include <numeric>

#include "tests/server/test_server.h"

namespace stridewise {
namespace {

using ::testing::_;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Every test runs over a socket and in process, which are different transports in gRPC.
class ClientTest : public testing::TestWithParam<bool> {
 protected:
  TestServer server_{{.memory_bytes = 64 << 20}};
  Client client_ = GetParam() ? Client(server_.server().InProcessChannel()) : server_.client();
};

INSTANTIATE_TEST_SUITE_P(InProcess, ClientTest, testing::Bool());

TEST_P(ClientTest, ChunksTensorsBothWays) {
  constexpr int64_t kRows = 1500;
  constexpr int64_t kColumns = 1001;
  ASSERT_OK_AND_ASSIGN(const Tensor x,
                       AllocateTensor(DType::kI32, {kRows, kColumns}, DefaultAllocator()));
  auto* const numbers = reinterpret_cast<int32_t*>(x.buffer->data());
  std::iota(numbers, numbers + (kRows * kColumns), 0);

  std::vector<std::pair<int64_t, int64_t>> transfers;
  const CallOptions options{.on_transfer = [&](int64_t sent, int64_t received) {
    transfers.emplace_back(sent, received);
  }};
  ASSERT_OK_AND_ASSIGN(
      const RunResult result,
      client_.Run(Running("x = input(i32, [1500, 1001])\nreturn x.t().contiguous()"), {{"x", x}},
                  options));

  const auto* transposed = reinterpret_cast<const int32_t*>(result.outputs.at(0).buffer->data());
  int64_t wrong = 0;
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    if (transposed[i] != (i % kRows * kColumns) + (i / kRows)) ++wrong;
  }
  EXPECT_EQ(wrong, 0);
  ASSERT_EQ(transfers.size(), 12);
  EXPECT_EQ(transfers.front(), std::pair(int64_t{1} << 20, int64_t{0}));
  EXPECT_EQ(transfers.back(), std::pair(x.buffer->size(), x.buffer->size()));
}

TEST_P(ClientTest, ValuesComeBackAsTensorsToo) {
  ASSERT_OK_AND_ASSIGN(const RunResult result,
                       client_.Run(Running("return arange(4).view(2, 2).t().to(bf16), zeros(0)",
                                           "delivery: DELIVERY_VALUES")));
  EXPECT_EQ(result.outputs.at(0).dtype, DType::kBF16);
  EXPECT_THAT(NumbersIn(result.outputs[0]), ElementsAre(0, 2, 1, 3));
  EXPECT_EQ(result.outputs.at(1).layout.shape, Dims{0});
}

TEST_P(ClientTest, QuantizedTensorsKeepTheirScale) {
  for (const char* delivery : {"delivery: DELIVERY_BYTES", "delivery: DELIVERY_VALUES"}) {
    ASSERT_OK_AND_ASSIGN(
        const RunResult result,
        client_.Run(Running("return quantize_per_tensor(arange(2.0), 0.1, 7, qu8)", delivery)));
    EXPECT_EQ(result.outputs.at(0).quantization, (Quantization{0.1, 7}));
    EXPECT_THAT(NumbersIn(result.outputs[0]), ElementsAre(7, 17));
  }
}

TEST_P(ClientTest, TextThatIsNotUtf8GetsAProperError) {
  v1::RunRequest request = Running("x = \xFF\xFE\xC0");
  request.mutable_program()->set_file_name("caf\xE9.sw");
  EXPECT_THAT(client_.Run(request), StatusIs(kInvalidArgument, HasSubstr("caf\uFFFD.sw:1:")));
}

TEST_P(ClientTest, ASessionThatEndedKeepsSayingWhy) {
  const Tensor large{DType::kU8, ContiguousLayout({65 << 20}),
                     DefaultAllocator().AllocateZeroed(65 << 20).value()};
  const std::unique_ptr<Session> session = client_.OpenSession();
  const auto over_budget = StatusIs(kResourceExhausted, HasSubstr("memory budget"));
  EXPECT_THAT(session->Upload(large), over_budget);
  EXPECT_THAT(session->Run(Running("return ones(1)")), over_budget);
  ExpectStillServes(client_);
}

TEST_P(ClientTest, ATokensDeadlineEndsTheCall) {
  const StopToken stop(StopToken::Clock::now() + std::chrono::milliseconds(100));
  EXPECT_THAT(client_.Run(Running("return -ones(1)", "device: 'patient'"), {}, {.stop = &stop}),
              StatusIs(kDeadlineExceeded, _));
  EXPECT_TRUE(Eventually([&] { return server_.Metric("stridewise_requests_in_flight") == 0; }));
}

TEST_P(ClientTest, AnObserversOrTargetsErrorEndsTheCampaign) {
  const std::string endless = "block { end: 1000000000000 }";
  const auto give_up = [](const auto&) { return absl::AbortedError("enough"); };
  EXPECT_THAT(client_.Fuzz(Proto<v1::Campaign>(endless), {.on_progress = give_up}),
              StatusIs(kAborted, "enough"));

  const auto on_client = Proto<v1::Campaign>(endless + "target { client: 'mine' }");
  EXPECT_THAT(client_.Fuzz(on_client, {}, give_up), StatusIs(kAborted, "enough"));
  EXPECT_THAT(client_.Fuzz(on_client), StatusIs(kInvalidArgument, HasSubstr("none was given")));
  EXPECT_THAT(client_.Fuzz(on_client, {}, [](const auto&) { return std::vector<TargetAnswer>(); }),
              StatusIs(kInvalidArgument, HasSubstr("0 answers")));
  EXPECT_TRUE(Eventually([&] { return server_.Metric("stridewise_requests_in_flight") == 0; }));
}

TEST(ConnectTest, AServerThatHasGoneIsUnavailable) {
  const TestServer server;
  ExpectStillServes(server.client());
  server.server().Shutdown({});
  EXPECT_THAT(server.client().Describe(), StatusIs(kUnavailable, _));
  EXPECT_THAT(server.client().Run(Running("return ones(1)")), StatusIs(kUnavailable, _));
}

TEST(VerdictNameTest, IsTheNameThatTheCommandPrints) {
  EXPECT_EQ(VerdictName(v1::VERDICT_WRONG_RESULT), "wrong_result");
}

}  // namespace
}  // namespace stridewise
