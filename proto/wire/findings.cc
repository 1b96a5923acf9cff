#include "proto/wire/findings.h"

#include <cstring>
#include <string>

#include "core/status/macros.h"

namespace stridewise::wire {
namespace {

constexpr int64_t kMostInlineBytes = int64_t{2} << 20U;

// Gives 0 if `text` fits in the message's `room`. Otherwise empties it, and gives its storage.
absl::StatusOr<int64_t> QueueIfLong(std::string& text, int64_t& room, Outbox& outbox) {
  if (std::ssize(text) <= room) {
    room -= std::ssize(text);
    return 0;
  }
  ASSIGN_OR_RETURN(const BufferPtr buffer, DefaultAllocator().Allocate(std::ssize(text)));
  std::memcpy(buffer->data(), text.data(), text.size());
  text.clear();
  return outbox.Add(buffer);
}

absl::StatusOr<std::string> TextIn(int64_t storage, const Inbox& inbox) {
  ASSIGN_OR_RETURN(const BufferPtr buffer, inbox.Storage(storage));
  return std::string(reinterpret_cast<const char*>(buffer->data()), buffer->size());
}

}  // namespace

absl::Status MoveTextsOut(v1::Finding& finding, Outbox& outbox) {
  int64_t room = kMostInlineBytes;
  ASSIGN_OR_RETURN(const int64_t program, QueueIfLong(*finding.mutable_program(), room, outbox));
  ASSIGN_OR_RETURN(const int64_t original, QueueIfLong(*finding.mutable_original(), room, outbox));
  finding.set_program_storage(program);
  finding.set_original_storage(original);
  for (v1::Companion& companion : *finding.mutable_companions()) {
    ASSIGN_OR_RETURN(const int64_t storage,
                     QueueIfLong(*companion.mutable_program(), room, outbox));
    companion.set_program_storage(storage);
  }
  return absl::OkStatus();
}

absl::Status MoveTextsOut(v1::Campaign& campaign, Outbox& outbox) {
  int64_t room = kMostInlineBytes;
  for (v1::KnownFinding& known : *campaign.mutable_known()) {
    ASSIGN_OR_RETURN(const int64_t storage, QueueIfLong(*known.mutable_program(), room, outbox));
    if (storage != 0) known.set_program_storage(storage);
  }
  return absl::OkStatus();
}

absl::Status MoveTextsIn(v1::Finding& finding, const Inbox& inbox) {
  if (finding.program_storage() != 0) {
    ASSIGN_OR_RETURN(*finding.mutable_program(), TextIn(finding.program_storage(), inbox));
  }
  if (finding.original_storage() != 0) {
    ASSIGN_OR_RETURN(*finding.mutable_original(), TextIn(finding.original_storage(), inbox));
  }
  finding.clear_program_storage();
  finding.clear_original_storage();
  for (v1::Companion& companion : *finding.mutable_companions()) {
    if (companion.program_storage() == 0) continue;
    ASSIGN_OR_RETURN(*companion.mutable_program(), TextIn(companion.program_storage(), inbox));
    companion.clear_program_storage();
  }
  return absl::OkStatus();
}

absl::Status MoveTextsIn(v1::Campaign& campaign, const Inbox& inbox) {
  for (v1::KnownFinding& known : *campaign.mutable_known()) {
    if (!known.has_program_storage()) continue;
    ASSIGN_OR_RETURN(std::string text, TextIn(known.program_storage(), inbox));
    known.set_program(std::move(text));
  }
  return absl::OkStatus();
}

}  // namespace stridewise::wire
