#include "proto/wire/outbox.h"

#include <algorithm>
#include <utility>

#include "core/status/macros.h"

namespace stridewise::wire {

int64_t Outbox::Add(const BufferPtr& buffer) {
  const auto [entry, is_new] = queue_.try_emplace(buffer);
  if (is_new) entry->second = NewNumber();
  return entry->second;
}

int64_t Outbox::queued_bytes() const {
  int64_t bytes = 0;
  for (const auto& [buffer, number] : queue_) bytes += buffer->size();
  return bytes;
}

void Outbox::Clear() { queue_.clear(); }

absl::Status Outbox::Drain(int64_t run_bytes, absl::FunctionRef<absl::Status(Chunks&)> send,
                           Chunks& last) {
  // In the order of their numbers, so that the same call gives the same messages.
  std::map<int64_t, BufferPtr> storages;
  for (const auto& [buffer, number] : std::exchange(queue_, {})) storages[number * step_] = buffer;

  Chunks run;
  int64_t room = run_bytes;
  for (const auto& [order, buffer] : storages) {
    int64_t offset = 0;
    do {
      if (room == 0) {
        RETURN_IF_ERROR(send(run));
        run.Clear();
        room = run_bytes;
      }
      const int64_t length = std::min(room, buffer->size() - offset);
      v1::Chunk& chunk = *run.Add();
      chunk.set_storage(order * step_);
      chunk.set_size(buffer->size());
      chunk.set_offset(offset);
      chunk.mutable_data()->assign(reinterpret_cast<const char*>(buffer->data() + offset), length);
      offset += length;
      room -= length;
    } while (offset < buffer->size());
  }
  for (v1::Chunk& chunk : run) *last.Add() = std::move(chunk);
  return absl::OkStatus();
}

}  // namespace stridewise::wire
