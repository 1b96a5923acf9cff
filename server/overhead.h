// What the memory budget sets aside for all that is not a tensor.
#pragma once

#include <algorithm>
#include <cstdint>

#include "proto/wire/tensors.h"

namespace stridewise {

// A smaller budget could not hold the server itself, and counts only tensors.
inline constexpr int64_t kLeastWholeBudget = int64_t{256} << 20U;

// Code, threads, the compiler at work on ordinary programs, free pages of the heap, and the first
// messages of calls that are about to be refused.
inline constexpr int64_t kServerBytes = int64_t{128} << 20U;

// How far gRPC reads a stream ahead of the messages that are asked for.
inline constexpr int64_t kLookaheadBytes = 2 * wire::kChunkBytes;

// A stream has one message with its handler, one with its reactor and one in gRPC's buffers.
inline int64_t OverheadOfSending(int64_t message_bytes) { return 3 * message_bytes; }

inline int64_t OverheadOfReceiving(int64_t message_bytes) {
  return OverheadOfSending(message_bytes) + std::min(2 * message_bytes, kLookaheadBytes);
}

// The message, and its bytes in gRPC's buffers.
inline int64_t OverheadOfUnary(int64_t message_bytes) { return 2 * message_bytes; }

// The generator's tables, and a batch of programs with their smallest inputs.
inline constexpr int64_t kCampaignBytes = int64_t{3} << 20U;

}  // namespace stridewise
