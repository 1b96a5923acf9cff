#include "clients/cli/campaign/report/publish.h"

#include <system_error>

#include "absl/functional/function_ref.h"
#include "clients/cli/campaign/report/junit.h"
#include "clients/cli/campaign/report/page.h"
#include "core/status/macros.h"

namespace stridewise::cli {
namespace {

// A report is renamed into place, so a link is followed first.
Path Resolved(const Path& path) {
  std::error_code error;
  const Path resolved = std::filesystem::weakly_canonical(path, error);
  return error ? path : resolved;
}

absl::Status WriteCopies(const Path& in_folder, const Path& named,
                         absl::FunctionRef<std::string()> make) {
  if (in_folder.empty() && named.empty()) return absl::OkStatus();
  const std::string report = make();
  absl::Status status;
  if (!in_folder.empty()) status = WriteDurably(in_folder, report);
  if (!named.empty()) status.Update(WriteDurably(Resolved(named), report));
  return status;
}

}  // namespace

absl::Status PrepareReports(const Flags& flags) {
  for (const Path path : {flags.html, flags.junit}) {
    if (path.empty()) continue;
    std::error_code ignored;
    if (!path.has_filename() ||
        (IsThere(path) && !std::filesystem::is_regular_file(path, ignored))) {
      return Invalid(path.string(), ": a report must go to a regular file");
    }
    if (path.has_parent_path()) RETURN_IF_ERROR(MakeFolder(path.parent_path()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> PublishReports(const Flags& flags, const Path& folder,
                                           const Results& results,
                                           const v1::DescribeResponse& server) {
  const auto in_folder = [&](const char* name) { return folder.empty() ? Path() : folder / name; };
  const Path page = in_folder("report.html");
  absl::Status status = WriteCopies(page, flags.html, [&] { return HtmlReport(results, server); });
  status.Update(
      WriteCopies(in_folder("junit.xml"), flags.junit, [&] { return JUnitReport(results); }));
  RETURN_IF_ERROR(status);
  return flags.html.empty() ? page.string() : flags.html;
}

}  // namespace stridewise::cli
