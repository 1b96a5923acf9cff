// Compiled programs, kept for requests that repeat.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/strings/string_view.h"
#include "core/device/device.h"
#include "core/program/program.h"

namespace stridewise {

struct CompiledProgram {
  std::shared_ptr<const Program> program;
  std::shared_ptr<const Executable> executable;
  std::string device;  // The one that compiled it.
};

// Forgets the least recently used. Thread-safe.
class ProgramCache {
 public:
  ProgramCache(int max_programs, int64_t max_bytes)
      : max_programs_(max_programs), max_bytes_(max_bytes) {}

  // Both pointers are null if there is none.
  CompiledProgram Find(const std::string& key);

  // Does nothing for a program so large that it would push many others out.
  void Insert(std::string key, CompiledProgram compiled);

  // Frees the memory that cached programs hold as tensors, which a busy server needs more.
  void DropThoseWithContents();

 private:
  struct Entry {
    std::string key;
    CompiledProgram compiled;
    int64_t bytes = 0;
  };

  // Moves an entry to `evicted`, which is freed after the lock is, since that may wait for a GPU.
  void Evict(std::list<Entry>::iterator entry, std::list<Entry>& evicted);

  const int max_programs_;
  const int64_t max_bytes_;
  std::mutex mutex_;          // Guards the rest.
  std::list<Entry> entries_;  // The most recently used first.
  std::map<absl::string_view, std::list<Entry>::iterator> by_key_;
  int64_t bytes_ = 0;
};

}  // namespace stridewise
