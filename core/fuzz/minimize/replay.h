// What a program's tensors hold between its nodes, by the reference.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/program/program.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"
#include "core/tensor/tensor.h"

namespace stridewise::minimize {

// Keeps only the storages that are still needed, so it is quick if asked in the order of the nodes,
// and starts over if not.
class Replay {
 public:
  // Every input of `program` has `contents` or a `base`. The arguments must outlive this.
  Replay(const Program& program, Allocator& allocator, const StopToken& stop);

  // The value after the first `nodes` nodes, over its whole storage; that buffer is never written.
  // Nullopt if one of them fails, or if neither the last of them nor anything later uses the
  // storage.
  std::optional<Tensor> At(size_t nodes, ValueId id);

 private:
  void Restart();
  bool AdvanceTo(size_t nodes);

  const Program& program_;
  Allocator& allocator_;
  const StopToken& stop_;
  std::vector<size_t> needed_until_;  // By storage: the most nodes after which it may be asked for.
  std::vector<BufferPtr> storages_;
  size_t done_ = 0;
};

}  // namespace stridewise::minimize
