// Messages from and to gRPC's bytes.
#pragma once

#include "absl/status/statusor.h"
#include "core/tensor/pool_share.h"
#include "google/protobuf/message.h"
#include "grpcpp/support/byte_buffer.h"

namespace stridewise {

inline int64_t BytesOf(const grpc::ByteBuffer& bytes) {
  return static_cast<int64_t>(bytes.Length());
}

// First has `memory` make room for all that `request` will take beyond its size on the wire. It is
// not parsed if that is refused.
absl::Status ParseRequest(grpc::ByteBuffer bytes, PoolShare& memory,
                          google::protobuf::Message& request);

absl::StatusOr<grpc::ByteBuffer> SerializeResponse(const google::protobuf::Message& response);

}  // namespace stridewise
