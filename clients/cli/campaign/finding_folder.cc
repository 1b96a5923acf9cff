#include "clients/cli/campaign/finding_folder.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "clients/cli/campaign/report/finding_text.h"
#include "clients/cli/campaign/totals.h"
#include "core/program/text/source.h"
#include "core/status/macros.h"
#include "proto/wire/text.h"

namespace stridewise::cli {
namespace {

constexpr const char* kRecordFile = "finding.json";
constexpr const char* kReportFile = "report.md";
constexpr int64_t kLongestFindingFile = int64_t{1} << 30U;

// The files that tell of the programs.
FolderFiles AccountOf(v1::FindingRecord record) {
  std::string report = MarkdownReport(record);
  record.mutable_finding()->clear_program();
  record.mutable_finding()->clear_original();
  for (v1::Companion& companion : *record.mutable_finding()->mutable_companions()) {
    companion.clear_program();
  }
  for (v1::Finding& variant : *record.mutable_variants()) variant.clear_program();
  return {{kRecordFile, ToJson(record)}, {kReportFile, std::move(report)}};
}

absl::StatusOr<std::string> ReadText(const Path& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kLongestFindingFile));
  return text::Normalize(bytes);
}

// Sorted, and without the hidden ones.
absl::StatusOr<std::vector<Path>> EntriesOf(const Path& folder) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!absl::StartsWith(entry->path().filename().string(), ".")) entries.push_back(entry->path());
  }
  if (error) return Invalid(folder.string(), ": cannot list the findings: ", error.message());
  absl::c_sort(entries);
  return entries;
}

// Format 1 has its id as the folder's name, and the rest only in a report for people.
v1::FindingRecord RecordOfFormat1(const Path& folder) {
  v1::FindingRecord record;
  record.set_format(1);
  std::error_code ignored;
  record.mutable_finding()->set_id(
      wire::ToUtf8(std::filesystem::canonical(folder / ".", ignored).filename().string()));
  const std::string report = ReadText(folder / kReportFile).value_or("");
  for (absl::string_view line : absl::StrSplit(report, '\n')) {
    if (!absl::ConsumePrefix(&line, "signature:")) continue;
    record.mutable_finding()->set_signature(std::string(absl::StripAsciiWhitespace(line)));
  }
  return record;
}

absl::Status CheckId(const v1::Finding& finding) {
  if (IsFindingId(finding.id())) return absl::OkStatus();
  return absl::InternalError("the server sent a finding whose id is not hexadecimal");
}

}  // namespace

bool IsFindingId(const std::string& id) {
  return !id.empty() && absl::c_all_of(id, absl::ascii_isxdigit);
}

absl::StatusOr<StoredFinding> PlaceFinding(const Path& parent, const v1::Finding& finding,
                                           const v1::Origin& origin) {
  RETURN_IF_ERROR(CheckId(finding));
  StoredFinding stored{parent / finding.id()};
  stored.record.set_format(kFindingFormat);
  stored.record.set_hits(1);
  *stored.record.mutable_finding() = finding;
  *stored.record.mutable_origin() = origin;
  return stored;
}

absl::Status SaveFinding(const StoredFinding& stored) {
  const v1::Campaign& campaign = stored.record.origin().campaign();
  FolderFiles files = AccountOf(stored.record);
  if (campaign.target().has_profile_file()) {
    files.emplace_back(kProfileFile, campaign.target().profile_file().contents());
  }
  if (campaign.block().has_template_file()) {
    files.emplace_back(kTemplateFile, campaign.block().template_file().contents());
  }
  for (int i = 0; i < stored.finding().companions_size(); ++i) {
    files.emplace_back(CompanionFile(i), stored.finding().companions(i).program());
  }
  files.emplace_back(kOriginalFile, stored.finding().original());
  files.emplace_back(kProgramFile, stored.finding().program());
  return PublishFolder(stored.dir, files);
}

absl::Status AmendFinding(const StoredFinding& stored, const FolderFiles& files) {
  RETURN_IF_ERROR(PublishFolder(stored.dir, files));
  return PublishFolder(stored.dir, AccountOf(stored.record));
}

absl::Status AddVariant(StoredFinding& stored, const v1::Finding& variant) {
  const auto is_it = [&](const v1::Finding& other) { return other.id() == variant.id(); };
  if (is_it(stored.finding()) || absl::c_any_of(stored.record.variants(), is_it)) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(CheckId(variant));
  v1::Finding& kept = *stored.record.add_variants();
  kept.set_id(variant.id());
  kept.set_signature(variant.signature());
  kept.set_program(variant.program());
  *kept.mutable_judgement() = variant.judgement();
  return AmendFinding(stored, {{VariantFile(variant.id()), variant.program()}});
}

absl::Status UpdateHits(StoredFinding& stored, const v1::Totals& totals) {
  int64_t hits = HitsOf(totals, stored.id());
  for (const v1::Finding& variant : stored.record.variants()) hits += HitsOf(totals, variant.id());
  if (stored.record.format() < kFindingFormat || hits == 0 || hits == stored.record.hits()) {
    return absl::OkStatus();
  }
  stored.record.set_hits(hits);
  return AmendFinding(stored);
}

absl::Status CopyFinding(StoredFinding& stored, const Path& parent) {
  const Path source = std::exchange(stored.dir, parent / stored.id());
  if (IsSameFolder(source, stored.dir)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Path> entries, EntriesOf(source));
  FolderFiles files;
  for (const Path& entry : entries) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(entry, ignored)) continue;
    ASSIGN_OR_RETURN(std::string contents, ReadFile(entry, kLongestFindingFile));
    files.emplace_back(entry.filename(), std::move(contents));
  }
  return PublishFolder(stored.dir, files);
}

bool HoldsFinding(const Path& folder) { return IsThere(folder / kProgramFile); }

absl::StatusOr<StoredFinding> LoadFinding(const Path& folder) {
  StoredFinding stored{folder};
  if (const Path path = folder / kRecordFile; IsThere(path)) {
    RETURN_IF_ERROR(ReadJson(path, kFindingFormat, stored.record));
    if (!IsFindingId(stored.id())) return Invalid(path.string(), " is damaged: it has no valid id");
  } else {
    stored.record = RecordOfFormat1(folder);
  }
  v1::Finding& finding = *stored.record.mutable_finding();
  ASSIGN_OR_RETURN(*finding.mutable_program(), ReadText(folder / kProgramFile));
  finding.set_original(ReadText(folder / kOriginalFile).value_or(""));
  for (int i = 0; i < finding.companions_size(); ++i) {
    ASSIGN_OR_RETURN(*finding.mutable_companions(i)->mutable_program(),
                     ReadText(folder / CompanionFile(i)));
  }
  // One whose file was deleted is forgotten.
  const auto variants = std::exchange(*stored.record.mutable_variants(), {});
  for (v1::Finding variant : variants) {
    const Path path = folder / VariantFile(variant.id());
    if (!IsFindingId(variant.id()) || !IsThere(path)) continue;
    ASSIGN_OR_RETURN(*variant.mutable_program(), ReadText(path));
    *stored.record.add_variants() = std::move(variant);
  }
  return stored;
}

absl::StatusOr<std::vector<StoredFinding>> LoadFindings(const Path& folder) {
  ASSIGN_OR_RETURN(std::vector<Path> folders, EntriesOf(folder));
  std::erase_if(folders, [](const Path& entry) { return !HoldsFinding(entry); });
  if (folders.empty() && HoldsFinding(folder)) folders = {folder};
  std::vector<StoredFinding> findings;
  for (const Path& entry : folders) {
    ASSIGN_OR_RETURN(findings.emplace_back(), LoadFinding(entry));
  }
  return findings;
}

}  // namespace stridewise::cli
