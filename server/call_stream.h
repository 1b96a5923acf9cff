// The server's end of a streaming call.
#pragma once

#include "core/tensor/pool_share.h"
#include "proto/wire/stream.h"

namespace stridewise {

template <typename Request, typename Response>
class CallStream : public wire::Stream<Request, Response> {
 public:
  explicit CallStream(PoolShare& memory)
      : wire::Stream<Request, Response>(wire::Side::kServer, memory), memory_(memory) {}

  // For all that the call holds.
  PoolShare& memory() { return memory_; }

 private:
  PoolShare& memory_;
};

}  // namespace stridewise
