// Compiled kernels, kept by structure.
#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/device/cpu/jit/compiler.h"
#include "core/status/stop.h"

namespace stridewise {

// Thread-safe. Keeps the `capacity` most recently used kernels.
class KernelCache {
 public:
  KernelCache(Compiler compiler, int64_t capacity)
      : compiler_(std::move(compiler)), capacity_(capacity) {}

  const Host& host() const { return compiler_.host(); }

  // Compiles those of `kernels` that it does not hold.
  absl::StatusOr<std::vector<CompiledKernel>> Get(const std::vector<const KernelCode*>& kernels,
                                                  const StopToken& stop);

 private:
  using Entries = std::list<std::pair<std::string, CompiledKernel>>;

  CompiledKernel Find(const std::string& key);
  void Insert(const std::string& key, const CompiledKernel& kernel);

  const Compiler compiler_;
  const int64_t capacity_;
  std::mutex mutex_;  // Guards the rest.
  Entries entries_;   // Most recently used first.
  std::unordered_map<std::string_view, Entries::iterator> by_key_;
};

}  // namespace stridewise
