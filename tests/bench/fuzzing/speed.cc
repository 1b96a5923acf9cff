// Speed, in CPU time, on programs of 10 ops.
#include <ctime>

#include "absl/strings/str_format.h"
#include "core/device/reference/reference_device.h"
#include "core/fuzz/campaign.h"
#include "core/fuzz/device_target.h"
#include "core/status/macros.h"
#include "tests/bench/fuzzing/child.h"
#include "tests/bench/fuzzing/sections.h"

namespace stridewise::bench {
namespace {

constexpr int kOps = 10;
constexpr double kGeneratedTarget = 20'000;
constexpr double kJudgedTarget = 2'000;

GeneratorOptions TenOps() { return {.min_ops = kOps, .max_ops = kOps}; }

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

absl::Status TimeGenerator(const Settings& settings, Scoreboard& board) {
  const double start = CpuSeconds();
  ASSIGN_OR_RETURN(const Generator generator, Generator::Make(TenOps()));
  double ops = 0;
  for (int64_t i = 0; i < settings.speed_programs; ++i) {
    ASSIGN_OR_RETURN(const Program program,
                     generator.Generate({settings.seed, static_cast<uint64_t>(i)}));
    ops += std::ssize(program.nodes);
  }
  board.AtLeast(
      absl::StrFormat("programs of %.1f ops generated a CPU-second", ops / settings.speed_programs),
      settings.speed_programs / (CpuSeconds() - start), kGeneratedTarget);
  return absl::OkStatus();
}

absl::Status TimeCampaign(const Settings& settings, Scoreboard& board) {
  const std::unique_ptr<Device> reference = MakeReferenceDevice();
  DeviceTarget target(*reference);
  const Block block{.seed = settings.seed, .end = settings.speed_programs, .options = TenOps()};
  const double start = CpuSeconds();
  ASSIGN_OR_RETURN(const CampaignSummary summary, RunBlock(block, StrictProfile(), target));
  board.AtLeast("  generated and judged on reference, in one process",
                summary.programs / (CpuSeconds() - start), kJudgedTarget);
  return absl::OkStatus();
}

absl::StatusOr<double> CommandRate(const Settings& settings, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), settings.command);
  arguments.insert(arguments.end(), {"--seed", absl::StrCat(settings.seed), "--programs",
                                     absl::StrCat(settings.speed_programs), "--min-ops",
                                     absl::StrCat(kOps), "--max-ops", absl::StrCat(kOps)});
  ASSIGN_OR_RETURN(const ChildReport report, RunChildWithFolder(std::move(arguments)));
  return settings.speed_programs / report.cpu_seconds;
}

}  // namespace

absl::Status MeasureSpeed(const Settings& settings, Scoreboard& board) {
  RETURN_IF_ERROR(TimeGenerator(settings, board));
  RETURN_IF_ERROR(TimeCampaign(settings, board));
  if (settings.command.empty()) {
    board.NotRun("  through the command", "--command");
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const double judged, CommandRate(settings, {"fuzz", "--target", "reference"}));
  board.AtLeast("  generated and judged on reference, by `stridewise fuzz`", judged, kJudgedTarget);
  ASSIGN_OR_RETURN(const double written, CommandRate(settings, {"gen"}));
  board.Note("  generated, printed and written to files, by `stridewise gen`",
             absl::StrFormat("%.0f", written));
  return absl::OkStatus();
}

}  // namespace stridewise::bench
