#include "server/program_cache.h"

#include <iterator>
#include <utility>

namespace stridewise {
namespace {

// Roughly what keeping `program` costs.
int64_t BytesOf(const Program& program) {
  const size_t bytes =
      (program.values.size() * sizeof(Value)) + (program.nodes.size() * sizeof(Node));
  return static_cast<int64_t>(bytes) + BytesOfContents(program);
}

}  // namespace

CompiledProgram ProgramCache::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return {};
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->compiled;
}

void ProgramCache::Insert(std::string key, CompiledProgram compiled) {
  const int64_t bytes = std::ssize(key) + BytesOf(*compiled.program);
  if (bytes > max_bytes_ / 8) return;
  std::list<Entry> evicted;
  const std::lock_guard lock(mutex_);
  if (by_key_.contains(key)) return;
  entries_.push_front({std::move(key), std::move(compiled), bytes});
  by_key_[entries_.front().key] = entries_.begin();
  bytes_ += bytes;
  while (std::ssize(entries_) > max_programs_ || bytes_ > max_bytes_) {
    Evict(std::prev(entries_.end()), evicted);
  }
}

void ProgramCache::DropThoseWithContents() {
  std::list<Entry> evicted;
  const std::lock_guard lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (BytesOfContents(*entry->compiled.program) > 0) Evict(entry, evicted);
  }
}

void ProgramCache::Evict(std::list<Entry>::iterator entry, std::list<Entry>& evicted) {
  bytes_ -= entry->bytes;
  by_key_.erase(entry->key);
  evicted.splice(evicted.end(), entries_, entry);
}

}  // namespace stridewise
