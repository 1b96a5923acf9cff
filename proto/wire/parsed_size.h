// The memory that a message will take, found before it is parsed.
#pragma once

#include <cstdint>
#include <optional>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/zero_copy_stream.h"

namespace stridewise::wire {

// About how much protobuf allocates to hold `bytes` as a message of `type`: two bytes on the wire
// can become an object of hundreds. Counting ends early once it is past `most`. Gives nullopt for
// bytes that are no message.
std::optional<int64_t> ParsedSize(const google::protobuf::Descriptor& type,
                                  google::protobuf::io::ZeroCopyInputStream& bytes, int64_t most);

}  // namespace stridewise::wire
