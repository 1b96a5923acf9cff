#include "clients/cli/findings.h"

#include <filesystem>
#include <system_error>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "clients/cpp/client.h"
#include "core/files/file.h"
#include "core/status/macros.h"

namespace stridewise::cli {
namespace {

constexpr int kFindingFormat = 1;
constexpr const char* kProgramFile = "program.sw";

// A Markdown code block, whatever `text` holds.
std::string Fenced(const std::string& text, absl::string_view language = "") {
  std::string fence = "```";
  while (absl::StrContains(text, fence)) fence += fence;
  return absl::StrCat(fence, language, "\n", absl::StripTrailingAsciiWhitespace(text), "\n", fence,
                      "\n");
}

std::string BadElementSection(const v1::Judgement& judgement) {
  if (!judgement.has_first_bad()) return "";
  const v1::BadElement& bad = judgement.first_bad();
  const std::string place = bad.has_input() ? absl::StrCat("the storage of input ", bad.input())
                                            : absl::StrCat("output ", bad.output());
  return absl::StrCat(
      "\n## First wrong element, of ", judgement.bad_elements(), "\n\n",
      Fenced(absl::StrCat("where:    ", place, " at [", absl::StrJoin(bad.index(), ", "),
                          "]\nactual:   ", bad.actual(), "\naccepted: ", bad.accepted())));
}

std::string ProgramSection(const std::string& program) {
  constexpr size_t kLongestQuoted = 8000;
  if (program.size() > kLongestQuoted) return absl::StrCat("See `", kProgramFile, "`.\n");
  return Fenced(program, "python");
}

std::string ReplayCommand(const v1::Target& target) {
  return absl::StrCat("stridewise check ", kProgramFile, " --target ", target.device(),
                      target.profile().empty() ? "" : " --profile ", target.profile());
}

std::string OriginText(const v1::Finding& finding, const v1::Campaign& campaign,
                       const v1::DescribeResponse& server) {
  const std::string& target = campaign.target().device();
  std::string text = absl::StrCat("stridewise: ", server.version(), "\ntarget:     ", target);
  for (const v1::Description& device : server.devices()) {
    if (device.name() == target) absl::StrAppend(&text, " (", device.description(), ")");
  }
  absl::StrAppend(&text, "\nprogram:    generator ", server.generator_version(), ", seed ",
                  campaign.block().seed(), ", index ", finding.index());
  const std::string options = campaign.block().options().ShortDebugString();
  if (!options.empty()) absl::StrAppend(&text, "\noptions:    ", options);
  return absl::StrCat(text, "\nsignature:  ", finding.signature());
}

std::string ReportText(const v1::Finding& finding, const v1::Campaign& campaign,
                       const v1::DescribeResponse& server) {
  const v1::Judgement& judgement = finding.judgement();
  return absl::StrCat("<!-- stridewise finding, format ", kFindingFormat, " -->\n# Finding ",
                      finding.id(), ": ", VerdictName(judgement.verdict()), " on ",
                      campaign.target().device(), "\n\n", Fenced(judgement.message()),
                      BadElementSection(judgement), "\n## Program\n\n",
                      ProgramSection(finding.program()), "\n## To reproduce\n\n",
                      Fenced(ReplayCommand(campaign.target()), "sh"), "\n## Origin\n\n",
                      Fenced(OriginText(finding, campaign, server)));
}

}  // namespace

absl::StatusOr<std::string> SaveFinding(const std::string& parent, const v1::Finding& finding,
                                        const v1::Campaign& campaign,
                                        const v1::DescribeResponse& server) {
  // The id becomes part of a path.
  if (finding.id().empty() || !absl::c_all_of(finding.id(), absl::ascii_isxdigit)) {
    return absl::InternalError("the server sent a finding whose id is not hexadecimal");
  }
  const std::filesystem::path folder = std::filesystem::path(parent) / finding.id();
  RETURN_IF_ERROR(MakeFolder(folder));
  RETURN_IF_ERROR(WriteFile(folder / "report.md", ReportText(finding, campaign, server)));
  RETURN_IF_ERROR(WriteFile(folder / kProgramFile, finding.program()));
  return folder.string();
}

absl::StatusOr<std::vector<StoredFinding>> ListFindings(const std::string& parent) {
  namespace fs = std::filesystem;
  std::vector<StoredFinding> findings;
  std::error_code error;
  for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& folder = entry->path();
    if (std::error_code absent; fs::is_regular_file(folder / kProgramFile, absent)) {
      findings.push_back({folder.filename(), folder, folder / kProgramFile});
    }
  }
  if (error) return Invalid(parent, ": cannot list the findings: ", error.message());
  absl::c_sort(findings, [](const auto& a, const auto& b) { return a.id < b.id; });
  return findings;
}

}  // namespace stridewise::cli
