// What a client sees that has only the .proto files, and may break their rules.
#include <future>

#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "stridewise/v1/service.grpc.pb.h"
#include "tests/server/test_server.h"

namespace stridewise {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

class GrpcTest : public testing::Test {
 protected:
  absl::StatusOr<v1::RunResponse> RunUnary(const v1::RunRequest& request) const {
    grpc::ClientContext context;
    v1::RunResponse response;
    RETURN_IF_ERROR(FromGrpc(stub_->Run(&context, request, &response)));
    return response;
  }

  // Sends these messages on a RunStream, and returns how the call ends.
  absl::Status Stream(const std::vector<std::string>& messages) const {
    grpc::ClientContext context;
    const auto call = stub_->RunStream(&context);
    for (const std::string& message : messages) call->Write(Proto<v1::RunStreamRequest>(message));
    call->WritesDone();
    v1::RunStreamResponse response;
    while (call->Read(&response)) continue;
    return FromGrpc(call->Finish());
  }

  // Calls any method with a request whose only field, of that number, is a short string.
  absl::StatusOr<std::string> Ask(const std::string& method, int field,
                                  const std::string& text) const {
    const grpc::Slice bytes(
        std::string{static_cast<char>((field * 8) + 2), static_cast<char>(text.size())} + text);
    const grpc::ByteBuffer request(&bytes, 1);
    grpc::ByteBuffer response;
    grpc::ClientContext context;
    std::promise<grpc::Status> done;
    grpc::GenericStub(channel_).UnaryCall(&context, method, {}, &request, &response,
                                          [&](const grpc::Status& end) { done.set_value(end); });
    RETURN_IF_ERROR(FromGrpc(done.get_future().get()));
    grpc::Slice whole;
    RETURN_IF_ERROR(FromGrpc(response.DumpToSingleSlice(&whole)));
    return std::string(whole.begin(), whole.end());
  }

  TestServer server_{{.idle_timeout = std::chrono::seconds(2)}};
  std::shared_ptr<grpc::Channel> channel_ =
      grpc::CreateChannel(server_.server().address(), grpc::InsecureChannelCredentials());
  std::unique_ptr<v1::StridewiseService::Stub> stub_ = v1::StridewiseService::NewStub(channel_);
};

TEST_F(GrpcTest, UnaryRunTakesAndGivesValues) {
  ASSERT_OK_AND_ASSIGN(
      const v1::RunResponse response,
      RunUnary(Running("x = input(f32, [2, 2])\nreturn x.t() / 2, x.argmax(), x[0] > 1", R"pb(
        delivery: DELIVERY_VALUES
        inputs {
          key: "x"
          value {
            dtype: "f32"
            shape: [ 2, 2 ]
            values { ints: [ 1, 2, 3, 4 ] }
          }
        }
      )pb")));
  EXPECT_THAT(response.outputs(0).values().floats(), ElementsAre(0.5, 1.5, 1, 2));
  EXPECT_THAT(response.outputs(0).strides(), ElementsAre(1, 2));
  EXPECT_THAT(response.outputs(1).values().ints(), ElementsAre(3));
  EXPECT_THAT(response.outputs(2).values().bools(), ElementsAre(false, true));
}

TEST_F(GrpcTest, UnaryRunTakesAndGivesBytes) {
  ASSERT_OK_AND_ASSIGN(const v1::RunResponse response,
                       RunUnary(Running("x = input(u8, [3])\nreturn x + 1", R"pb(
                         chunks { storage: 1 data: "HAL" }
                         inputs {
                           key: "x"
                           value { dtype: "u8" shape: 3 storage: 1 }
                         }
                       )pb")));
  ASSERT_EQ(response.chunks_size(), 1);
  EXPECT_EQ(response.chunks(0).data(), "IBM");
  EXPECT_EQ(response.outputs(0).data().storage(), response.chunks(0).storage());
}

TEST_F(GrpcTest, UnaryRunRefusesWhatNeedsAStream) {
  EXPECT_THAT(RunUnary(Running("return zeros(2**26 + 1, dtype=u8)")),
              StatusIs(kResourceExhausted, HasSubstr("use RunStream")));
  EXPECT_THAT(RunUnary(Running("return ones(1)", "keep: true")),
              StatusIs(kInvalidArgument, HasSubstr("RunStream")));
  EXPECT_THAT(RunUnary(Running("x = input(u8, [3])\nreturn x", R"pb(
                chunks { storage: 1 size: 3 data: "HA" }
                inputs {
                  key: "x"
                  value { dtype: "u8" shape: 3 storage: 1 }
                }
              )pb")),
              StatusIs(kInvalidArgument, HasSubstr("incomplete")));
}

TEST_F(GrpcTest, ALongErrorStillArrives) {
  v1::RunRequest request = Running("return ones(1)");
  for (int i = 0; i < 20000; ++i) request.mutable_device()->append("€");
  EXPECT_THAT(RunUnary(request), StatusIs(kInvalidArgument, HasSubstr("no device '€€€")));
}

TEST_F(GrpcTest, ABrokenUploadEndsTheStream) {
  const std::string half = "chunks { storage: 1 size: 4 data: 'ab' }";
  const std::string keep = "chunks { storage: 1 data: 'ab' } keep { storages: 1 }";
  for (const auto& [messages, cause] :
       std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{half, "keep { storages: 1 }"}, "incomplete"},
           {{half}, "incomplete"},
           {{half, half}, "byte 2 is next"},
           {{keep, keep}, "storage 1 is kept"},
           {{""}, "empty"}}) {
    EXPECT_THAT(Stream(messages), StatusIs(kInvalidArgument, HasSubstr(cause)));
  }
  EXPECT_EQ(server_.Metric("stridewise_memory_used_bytes"), 0);
  ExpectStillServes(server_.client());
}

TEST_F(GrpcTest, AClientThatDoesNotReadIsDropped) {
  grpc::ClientContext context;
  const auto call = stub_->RunStream(&context);
  v1::RunStreamRequest step;
  *step.mutable_run() = Running("return zeros(2**28, dtype=u8)");
  ASSERT_TRUE(call->Write(step));
  ASSERT_TRUE(Eventually([&] { return server_.Metric("stridewise_sent_bytes_total") > 0; }));
  EXPECT_TRUE(Eventually([&] { return server_.Metric("stridewise_requests_in_flight") == 0; }));
  EXPECT_EQ(server_.Metric("stridewise_memory_used_bytes"), 0);
  EXPECT_LT(server_.Metric("stridewise_sent_bytes_total"), 1 << 27);
}

TEST_F(GrpcTest, ARequestThatDoesNotParseIsRefusedByName) {
  EXPECT_THAT(Ask("/stridewise.v1.StridewiseService/Plan", 1, "\xFF"),
              StatusIs(kInvalidArgument, HasSubstr("no stridewise.v1.PlanRequest")));
  grpc::ClientContext context;
  const auto call = stub_->RunStream(&context);
  v1::RunStreamRequest step;
  v1::RunStreamRequest::GetReflection()->MutableUnknownFields(&step)->AddLengthDelimited(
      v1::RunStreamRequest::kRunFieldNumber, "\xFF");
  call->Write(step);
  EXPECT_THAT(FromGrpc(call->Finish()),
              StatusIs(kInvalidArgument, HasSubstr("no stridewise.v1.RunStreamRequest")));
}

TEST_F(GrpcTest, IsHealthy) {
  const std::string serving = "\x08\x01";
  for (const char* service : {"", "stridewise.v1.StridewiseService"}) {
    EXPECT_EQ(Ask("/grpc.health.v1.Health/Check", 1, service).value(), serving);
  }
}

TEST_F(GrpcTest, ReflectionFindsBothServices) {
  const std::string method = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
  constexpr int kFileContainingSymbol = 4;
  EXPECT_THAT(Ask(method, kFileContainingSymbol, "stridewise.v1.StridewiseService").value(),
              HasSubstr("RunStreamRequest"));
  EXPECT_THAT(Ask(method, kFileContainingSymbol, "grpc.health.v1.Health").value(),
              HasSubstr("HealthCheckRequest"));
}

}  // namespace
}  // namespace stridewise
