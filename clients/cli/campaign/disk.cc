#include "clients/cli/campaign/disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <tuple>

#include "absl/strings/match.h"
#include "core/program/text/source.h"
#include "core/status/macros.h"
#include "google/protobuf/util/json_util.h"
#include "nlohmann/json.hpp"
#include "proto/wire/text.h"
#include "stridewise/v1/folder.pb.h"

namespace stridewise::cli {
namespace {

constexpr absl::string_view kDraftPrefix = ".stridewise-draft-";

absl::Status Cannot(absl::string_view action, const Path& path, int error = errno) {
  return Invalid(path.string(), ": cannot ", action, ": ", std::generic_category().message(error));
}

// Not from the process id, which containers that share a volume have in common.
Path DraftBeside(const Path& path) {
  std::random_device random;
  return Path(path).replace_filename(absl::StrCat(kDraftPrefix, random(), "-", random()));
}

void Discard(const Path& draft) {
  std::error_code ignored;
  std::filesystem::remove_all(draft, ignored);
}

// An error names `destination`.
absl::Status WriteAndSync(const Path& draft, absl::string_view contents, const Path& destination) {
  const FilePtr file(std::fopen(draft.c_str(), "wbxe"));
  if (file == nullptr ||
      std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    return Cannot("write", destination);
  }
  return absl::OkStatus();
}

// Some file systems cannot, and order their renames themselves.
void SyncFolder(const Path& folder) {
  const int descriptor = open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

// Puts `draft` in the place of `path` if it was `written`, and else discards it.
absl::Status Commit(const Path& draft, absl::Status written, const Path& path) {
  if (written.ok() && std::rename(draft.c_str(), path.c_str()) != 0)
    written = Cannot("write", path);
  if (written.ok()) {
    SyncFolder(path.parent_path());
  } else {
    Discard(draft);
  }
  return written;
}

absl::Status PublishNewFolder(const Path& folder, const FolderFiles& files) {
  const Path draft = DraftBeside(folder);
  absl::Status written = MakeFolder(draft);
  for (const auto& [name, contents] : files) {
    if (written.ok()) written = WriteAndSync(draft / name, contents, folder / name);
  }
  SyncFolder(draft);
  return Commit(draft, written, folder);
}

// Such as " at line 3", or empty if `json` is well formed. Protobuf's errors name no place.
std::string PlaceOfBadSyntax(const std::string& json) {
  try {
    std::ignore = nlohmann::json::parse(json, [](auto&&... /*event*/) { return false; });
  } catch (const nlohmann::json::parse_error& error) {
    const absl::string_view before = absl::string_view(json).substr(0, error.byte - 1);
    return absl::StrCat(" at line ", 1 + std::ranges::count(before, '\n'));
  } catch (const nlohmann::json::out_of_range&) {
    return "";  // A huge number is well formed.
  }
  return "";
}

absl::Status ParseJson(const Path& path, const std::string& json, bool is_part,
                       google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = is_part;
  const auto status = google::protobuf::util::JsonStringToMessage(json, &message, options);
  if (status.ok()) return absl::OkStatus();
  const std::string cause(status.message());
  return absl::DataLossError(absl::StrCat(path.string(), " is damaged", PlaceOfBadSyntax(json),
                                          ": ",
                                          wire::ToUtf8(cause.substr(0, cause.find('\n')), 200)));
}

}  // namespace

bool IsThere(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

bool IsSameFolder(const Path& a, const Path& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
}

absl::Status WriteDurably(const Path& path, absl::string_view contents) {
  const Path draft = DraftBeside(path);
  return Commit(draft, WriteAndSync(draft, contents, path), path);
}

absl::Status PublishFolder(const Path& folder, const FolderFiles& files) {
  if (!IsThere(folder)) {
    absl::Status status = PublishNewFolder(folder, files);
    // Another process may have been first.
    if (status.ok() || !IsThere(folder)) return status;
  }
  for (const auto& [name, contents] : files) RETURN_IF_ERROR(WriteDurably(folder / name, contents));
  return absl::OkStatus();
}

absl::StatusOr<FilePtr> LockFolder(const Path& folder) {
  RETURN_IF_ERROR(MakeFolder(folder));
  FilePtr lock(std::fopen((folder / ".lock").c_str(), "ae"));
  if (lock == nullptr) return Cannot("write", folder);
  if (flock(fileno(lock.get()), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return Cannot("lock the folder", folder);
    return Invalid(folder.string(),
                   " is in use by another stridewise process. Wait for it to end, or give each "
                   "process an --out of its own and join them with `stridewise merge`");
  }
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (absl::StartsWith(entry->path().filename().string(), kDraftPrefix)) Discard(entry->path());
  }
  return lock;
}

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  // It fails only on an Any, and these files have none.
  static_cast<void>(google::protobuf::util::MessageToJsonString(message, &json, options));
  return json;
}

absl::Status ReadJson(const Path& path, int newest_format, google::protobuf::Message& message) {
  constexpr int64_t kLongestFile = int64_t{1} << 30U;
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kLongestFile));
  const std::string json = text::Normalize(bytes);
  v1::FileFormat header;
  RETURN_IF_ERROR(ParseJson(path, json, /*is_part=*/true, header));
  if (header.format() < 1) {
    return absl::DataLossError(absl::StrCat(path.string(), " is damaged: it has no format"));
  }
  if (header.format() > newest_format) {
    return Invalid(path.string(), " has format ", header.format(),
                   ", but this release reads formats up to ", newest_format,
                   "; use a newer stridewise. Nothing was changed");
  }
  return ParseJson(path, json, /*is_part=*/false, message);
}

}  // namespace stridewise::cli
