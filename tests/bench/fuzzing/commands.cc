// The sections that are a run of another program.
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/status/macros.h"
#include "tests/bench/fuzzing/child.h"
#include "tests/bench/fuzzing/sections.h"

namespace stridewise::bench {

absl::Status MeasureCpuCampaign(const Settings& settings, Scoreboard& board) {
  if (settings.command.empty()) {
    board.NotRun("findings on cpu", "--command");
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const ChildReport report,
                   RunChildWithFolder({settings.command, "fuzz", "--target", "cpu", "--json",
                                       "--seed", absl::StrCat(settings.seed), "--programs",
                                       absl::StrCat(settings.cpu_programs)}));
  ASSIGN_OR_RETURN(const double programs, report.Figure("/summary/programs"));
  ASSIGN_OR_RETURN(const double unsupported, report.Figure("/summary/unsupported"));
  ASSIGN_OR_RETURN(const double findings, report.Figure("/summary/findings"));
  ASSIGN_OR_RETURN(const double tight_share, report.Figure("/summary/tight_share"));
  for (const absl::string_view line : absl::StrSplit(report.output, '\n')) {
    if (absl::StartsWith(line, "{\"finding\"")) absl::PrintF("%s\n", line);
  }
  absl::PrintF("%.0f programs in %.0f CPU-seconds\n", programs, report.cpu_seconds);
  board.AtMost(absl::StrFormat("findings in %d programs on cpu", settings.cpu_programs), findings,
               0);
  board.AtLeast("  programs that it ran", programs - unsupported, settings.cpu_programs);
  board.AtLeast("  tight_share", tight_share, 0.95, 4);
  return absl::OkStatus();
}

absl::Status MeasureTorchAcceptance(const Settings& settings, Scoreboard& board) {
  if (settings.command.empty() || settings.python.empty() || settings.torch_run.empty()) {
    board.NotRun("programs that PyTorch accepts", "--command, --python and --torch-run");
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(
      const ChildReport report,
      RunChild({settings.python, STRIDEWISE_TORCH_ACCEPTS, "--command", settings.command,
                "--torch-run", settings.torch_run, "--seed", absl::StrCat(settings.seed),
                "--programs", absl::StrCat(settings.torch_programs)}));
  ASSIGN_OR_RETURN(const double accepted, report.Figure("/accepted"));
  ASSIGN_OR_RETURN(const double agreeing, report.Figure("/agreeing"));
  absl::PrintF("%s", report.output);
  board.AtLeast("programs for torch-eager that PyTorch accepts", accepted, settings.torch_programs);
  board.AtLeast("  with the same dtypes and shapes", agreeing, settings.torch_programs);
  return absl::OkStatus();
}

}  // namespace stridewise::bench
