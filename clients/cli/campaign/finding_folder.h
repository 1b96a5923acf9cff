// The folders in which findings are kept. docs/campaigns.md has the formats.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cli/campaign/disk.h"
#include "stridewise/v1/folder.pb.h"

namespace stridewise::cli {

inline constexpr int kFindingFormat = 2;

struct StoredFinding {
  std::string dir;
  // With its programs. Of format 1, it has only the id, the program and perhaps the signature.
  v1::FindingRecord record;

  const v1::Finding& finding() const { return record.finding(); }
  const std::string& id() const { return finding().id(); }
};

// Whether the id is safe as the name of a folder.
bool IsFindingId(const std::string& id);

// A finding as it would be kept under `parent`.
absl::StatusOr<StoredFinding> PlaceFinding(const Path& parent, const v1::Finding& finding,
                                           const v1::Origin& origin);
absl::Status SaveFinding(const StoredFinding& stored);
// Writes `files` into the folder of a saved finding, and then its record and report anew.
absl::Status AmendFinding(const StoredFinding& stored, const FolderFiles& files = {});
// Keeps `variant` in the folder of a saved finding, unless that has its id already.
absl::Status AddVariant(StoredFinding& stored, const v1::Finding& variant);
// Takes the hits of the finding and its variants from `totals`. Does nothing if the count is the
// same, or if the format has no place for it.
absl::Status UpdateHits(StoredFinding& stored, const v1::Totals& totals);
// Copies every file in the finding's folder to the folder of its id under `parent`.
absl::Status CopyFinding(StoredFinding& stored, const Path& parent);

bool HoldsFinding(const Path& folder);
absl::StatusOr<StoredFinding> LoadFinding(const Path& folder);
// Those in the folders directly under `folder`, by name; or else the one that it is itself.
absl::StatusOr<std::vector<StoredFinding>> LoadFindings(const Path& folder);

}  // namespace stridewise::cli
