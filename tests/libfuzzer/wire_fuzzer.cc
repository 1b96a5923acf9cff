// The requests of a RunStream, each after its length, decoded as the server does before it
// compiles.
#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "core/ops/op.h"
#include "core/status/macros.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "proto/wire/parsed_size.h"
#include "proto/wire/stream.h"
#include "server/program_wire.h"
#include "stridewise/v1/service.pb.h"
#include "tests/libfuzzer/harness.h"
#include "tests/libfuzzer/mutate.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace stridewise::libfuzzer {
namespace {

using Requests = std::vector<v1::RunStreamRequest>;

// As far as they parse.
Requests ParseRequests(absl::string_view bytes) {
  google::protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  Requests requests;
  while (google::protobuf::util::ParseDelimitedFromZeroCopyStream(&requests.emplace_back(), &stream,
                                                                  nullptr)) {
  }
  requests.pop_back();
  return requests;
}

class RecordedStream final : public wire::Stream<v1::RunStreamRequest, v1::RunStreamResponse> {
 public:
  explicit RecordedStream(Requests requests)
      : Stream(wire::Side::kServer, ExactAllocator()), requests_(std::move(requests)) {}

 private:
  absl::StatusOr<bool> Read(v1::RunStreamRequest& message) override {
    if (next_ == requests_.size()) return false;
    message = std::move(requests_[next_++]);
    return true;
  }
  absl::Status Write(v1::RunStreamResponse /*message*/) override { return absl::OkStatus(); }

  Requests requests_;
  size_t next_ = 0;
};

absl::Status DecodeRun(const v1::RunRequest& request, wire::Inbox& inbox, const StopToken& stop) {
  RETURN_IF_ERROR(inbox.Accept(request.chunks()));
  ASSIGN_OR_RETURN(const auto supplied, DecodeInputs(request.inputs(), inbox));
  for (const SuppliedInput& input : supplied) Inspect(input.tensor);
  ASSIGN_OR_RETURN(const auto matrices, DecodeInputs(request.sparse_inputs(), inbox, stop));
  for (const SuppliedMatrix& input : matrices) Inspect(input.matrix);
  ASSIGN_OR_RETURN(const Program program, DecodeProgram(request.program(), ExactAllocator(), stop));
  const InputOptions options{request.seed(), &ExactAllocator(), &stop, matrices,
                             /*keeps_sparse=*/request.device() != "reference"};
  return BindInputs(program, supplied, options).status();
}

absl::Status DecodeStep(const v1::RunStreamRequest& step, wire::Inbox& inbox,
                        const StopToken& stop) {
  if (step.has_run()) return DecodeRun(step.run(), inbox, stop);
  ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, inbox.Decode(step.fetch().tensors()));
  for (const Tensor& tensor : fetched) Inspect(tensor);
  for (const int64_t number : step.keep().storages()) {
    ASSIGN_OR_RETURN(BufferPtr buffer, inbox.Storage(number));
    RETURN_IF_ERROR(inbox.Keep(number, std::move(buffer)));
  }
  for (const int64_t number : step.release().storages()) inbox.Release(number);
  return absl::OkStatus();
}

bool HasSize(absl::string_view bytes) {
  google::protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  return wire::ParsedSize(*v1::RunStreamRequest::descriptor(), stream, INT32_MAX).has_value();
}

// The server refuses a request that it cannot size. The first starts after a length of up to two
// bytes.
void CheckSizing(absl::string_view bytes) {
  for (size_t start = 0; start < std::min<size_t>(bytes.size(), 3); ++start) {
    const std::string request(bytes.substr(start));
    Require(HasSize(request) || !v1::RunStreamRequest().ParseFromString(request),
            "a request that parses has a size");
  }
}

std::vector<std::string> Vocabulary() {
  std::vector<std::string> words;
  for (const Op* op : AllOps()) {
    words.emplace_back(op->name);
    if (op->Has(kInPlaceForm)) words.push_back(absl::StrCat(op->name, "_"));
    for (const Param& param : op->params) {
      words.emplace_back(param.name);
      for (const absl::string_view word : param.choices()) words.emplace_back(word);
    }
  }
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  for (int copy = 0; copy < 4; ++copy) {
    for (const DTypeInfo& info : kDTypes) words.emplace_back(info.name);
  }
  return words;
}

// The seeds' programs are text, which has a fuzzer of its own. Here they become graphs.
void TurnIntoGraph(v1::Program& message) {
  const StopToken stop(Deadline());
  const absl::StatusOr<Program> program = DecodeProgram(message, ExactAllocator(), stop);
  if (program.ok()) *message.mutable_graph() = EncodeGraph(*program);
}

std::string Mutated(Requests requests, std::minstd_rand& random) {
  static const std::vector<std::string> kWords = Vocabulary();
  if (requests.empty()) requests.emplace_back();
  const auto any = [&] { return requests.begin() + (random() % requests.size()); };
  if (random() % 32 == 0) requests.insert(any(), v1::RunStreamRequest(*any()));
  if (random() % 32 == 0 && requests.size() > 1) requests.erase(any());
  v1::RunStreamRequest& request = *any();
  if (request.run().program().has_text()) TurnIntoGraph(*request.mutable_run()->mutable_program());
  MutateField(request, kWords, random);

  std::string bytes;
  google::protobuf::io::StringOutputStream stream(&bytes);
  for (const v1::RunStreamRequest& each : requests) {
    google::protobuf::util::SerializeDelimitedToZeroCopyStream(each, &stream);
  }
  return bytes;
}

}  // namespace

void Fuzz(absl::string_view bytes) {
  const StopToken stop(Deadline());
  CheckSizing(bytes);
  RecordedStream stream(ParseRequests(bytes));
  v1::RunStreamRequest step;
  while (stream.Receive(step).value_or(false)) Accepted(DecodeStep(step, stream.inbox(), stop));
  Accepted(stream.status());
}

}  // namespace stridewise::libfuzzer

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string bytes = stridewise::libfuzzer::Mutated(
      stridewise::libfuzzer::ParseRequests({reinterpret_cast<const char*>(data), size}), random);
  return bytes.size() > max_size ? size : bytes.copy(reinterpret_cast<char*>(data), max_size);
}
