#include "server/message_bytes.h"

#include <algorithm>
#include <optional>

#include "core/status/macros.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "grpcpp/support/proto_buffer_reader.h"
#include "proto/wire/parsed_size.h"
#include "server/overhead.h"

namespace stridewise {
namespace {

using google::protobuf::Message;
using Serialization = grpc::SerializationTraits<Message>;

absl::Status Malformed(const Message& request) {
  return Invalid("the request is no ", request.GetDescriptor()->full_name(),
                 " message, or has a string that is not UTF-8");
}

absl::Status MakeRoomFor(grpc::ByteBuffer& bytes, PoolShare& memory, const Message& request) {
  const int64_t most = std::max(memory.budget_of_pool(), kLeastWholeBudget);
  grpc::ProtoBufferReader reader(&bytes);
  const std::optional<int64_t> size = wire::ParsedSize(*request.GetDescriptor(), reader, most);
  if (!size) return Malformed(request);
  if (*size > most) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a request of ", BytesOf(bytes), " bytes has so many parts that it would take over ", most,
        " bytes once parsed, and the memory budget is ", memory.budget_of_pool(), " bytes"));
  }
  return memory.MakeRoomForRequest(*size - BytesOf(bytes));
}

}  // namespace

absl::Status ParseRequest(grpc::ByteBuffer bytes, PoolShare& memory, Message& request) {
  RETURN_IF_ERROR(MakeRoomFor(bytes, memory, request));
  return Serialization::Deserialize(&bytes, &request).ok() ? absl::OkStatus() : Malformed(request);
}

absl::StatusOr<grpc::ByteBuffer> SerializeResponse(const Message& response) {
  grpc::ByteBuffer bytes;
  bool is_owned = false;
  if (Serialization::Serialize(response, &bytes, &is_owned).ok()) return bytes;
  return absl::InternalError("the response could not be serialized");
}

}  // namespace stridewise
