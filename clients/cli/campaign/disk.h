// Files and folders that survive a kill or a power cut. Errors start with the path.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/files/file.h"
#include "google/protobuf/message.h"

namespace stridewise::cli {

using Path = std::filesystem::path;

// False too if that cannot be told.
bool IsThere(const Path& path);
bool IsSameFolder(const Path& a, const Path& b);

// `path` has its old contents or the new ones, whatever happens meanwhile.
absl::Status WriteDurably(const Path& path, absl::string_view contents);

// Names and contents.
using FolderFiles = std::vector<std::pair<std::string, std::string>>;

// A new folder appears with all of its files, or not at all. In one that is there already, they are
// replaced one by one and the others stay.
absl::Status PublishFolder(const Path& folder, const FolderFiles& files);

// Makes the folder, keeps other campaigns out of it for as long as the result lives, and clears
// away what a killed one left half written.
absl::StatusOr<FilePtr> LockFolder(const Path& folder);

std::string ToJson(const google::protobuf::Message& message);
// Refuses a file whose "format" is after `newest_format`.
absl::Status ReadJson(const Path& path, int newest_format, google::protobuf::Message& message);

}  // namespace stridewise::cli
