// `stridewise gen` and `stridewise fuzz`.

#include <cmath>
#include <filesystem>
#include <set>

#include "absl/strings/str_format.h"
#include "clients/cli/command.h"
#include "clients/cli/findings.h"
#include "clients/cli/format.h"
#include "clients/cli/verdicts.h"
#include "core/files/file.h"
#include "core/status/macros.h"

namespace stridewise::cli {
namespace {

// Without `--programs`, a timed campaign has more programs than it can reach.
int64_t ProgramCount(const Flags& flags) {
  return flags.programs.value_or(flags.duration_seconds > 0 ? int64_t{1} << 60U : 1000);
}

v1::Block BlockOf(const Flags& flags, const v1::DescribeResponse& server) {
  v1::Block block;
  block.set_generator_version(server.generator_version());
  block.set_seed(flags.seed);
  block.set_begin(flags.start);
  block.set_end(flags.start + ProgramCount(flags));
  v1::GeneratorOptions& options = *block.mutable_options();
  options.mutable_ops()->Assign(flags.ops.begin(), flags.ops.end());
  options.mutable_dtypes()->Assign(flags.dtypes.begin(), flags.dtypes.end());
  if (flags.min_ops) options.set_min_ops(*flags.min_ops);
  if (flags.max_ops) options.set_max_ops(*flags.max_ops);
  if (flags.max_rank) options.set_max_rank(*flags.max_rank);
  if (flags.max_elements) options.set_max_elements(*flags.max_elements);
  return block;
}

class CampaignDriver {
 public:
  CampaignDriver(const Context& context, const v1::DescribeResponse& server)
      : context_(context), flags_(context.flags), server_(server) {
    *campaign_.mutable_block() = BlockOf(flags_, server);
    *campaign_.mutable_target() = TargetOf(flags_);
    campaign_.set_max_seconds(flags_.duration_seconds);
  }

  Outcome Run() {
    if (!flags_.out.empty()) RETURN_IF_ERROR(MakeFolder(flags_.out));
    if (!flags_.known.empty()) RETURN_IF_ERROR(ReplayKnown());
    const FuzzObserver observer{
        .on_progress = [&](const v1::CampaignSummary& totals) { return ShowProgress(totals); },
        .on_finding = [&](const v1::Finding& finding) { return Record(finding); }};
    const absl::StatusOr<v1::CampaignSummary> summary =
        context_.client.Fuzz(campaign_, observer, {}, context_.UntilInterrupted());
    // A campaign that was cut short still tells how far it got.
    if (summary.ok() || totals_.programs() > 0) PrintSummary(summary.value_or(totals_));
    RETURN_IF_ERROR(summary.status());
    return new_findings_ > 0 ? ExitStatus::kRefusedOrFound : ExitStatus::kOk;
  }

 private:
  absl::Status ReplayKnown() {
    ASSIGN_OR_RETURN(const std::vector<StoredFinding> stored, ListFindings(flags_.known));
    FileChecker checker(context_);
    for (const StoredFinding& finding : stored) {
      context_.console.SetProgress("replaying " + finding.folder);
      ASSIGN_OR_RETURN(const v1::Judgement judgement, checker.Check(finding.program_file));
      const bool failing = IsFailure(judgement);
      // One that was fixed counts as new if the campaign meets it again.
      if (failing) known_ids_.insert(finding.id);
      if (flags_.json) {
        JsonLine line(context_.console);
        line.Key("known").BeginObject().Field("id", finding.id).Field("dir", finding.folder);
        AddJudgement(judgement, line.Field("status", failing ? "still_failing" : "fixed"));
      } else {
        context_.console.Print(absl::StrCat("known ", finding.id, ": ",
                                            failing ? "still failing, " : "fixed, ",
                                            JudgementText(judgement), "\n"));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ShowProgress(const v1::CampaignSummary& totals) {
    totals_ = totals;
    const bool counted = flags_.programs || flags_.duration_seconds == 0;
    const double rate =
        totals.seconds() > 0 ? static_cast<double>(totals.programs()) / totals.seconds() : 0;
    context_.console.SetProgress(
        absl::StrFormat("%d%s programs on %s, %.0f a second, %s", totals.programs(),
                        counted ? absl::StrCat(" of ", ProgramCount(flags_)) : "", flags_.target,
                        rate, FormatCount(new_findings_, "finding")));
    return absl::OkStatus();
  }

  // The finding is printed even if its folder cannot be written.
  absl::Status Record(const v1::Finding& finding) {
    if (known_ids_.contains(finding.id())) return absl::OkStatus();
    ++new_findings_;
    const absl::StatusOr<std::string> folder =
        SaveFinding(flags_.out.empty() ? "findings" : flags_.out, finding, campaign_, server_);
    if (flags_.json) {
      JsonLine line(context_.console);
      line.Key("finding").BeginObject().Field("id", finding.id());
      AddJudgement(finding.judgement(), line);
      line.Field("index", finding.index()).Field("program", finding.program());
      if (folder.ok()) line.Field("dir", *folder);
    } else {
      context_.console.Print(absl::StrCat(
          "finding ", finding.id(), ": ", JudgementText(finding.judgement()), "\n",
          folder.ok() ? absl::StrCat("  see ", *folder, "/report.md\n") : finding.program()));
    }
    return folder.status();
  }

  void PrintSummary(const v1::CampaignSummary& summary) {
    if (flags_.json) {
      JsonLine line(context_.console);
      line.Key("summary").BeginObject().Field("programs", summary.programs());
      line.Field("unsupported", summary.unsupported()).Field("findings", new_findings_);
      line.Field("failures", summary.failures());
      AddTightness(summary.tightness(), line);
      line.Field("seconds", std::round(summary.seconds() * 1e3) / 1e3);
      return;
    }
    std::string text =
        absl::StrCat(FormatCount(summary.programs(), "program"), " on ", flags_.target, " in ",
                     FormatSeconds(summary.seconds()), ": ",
                     FormatCount(new_findings_, flags_.known.empty() ? "finding" : "new finding"));
    if (summary.failures() > 0) absl::StrAppend(&text, ", ", summary.failures(), " failed");
    if (summary.unsupported() > 0)
      absl::StrAppend(&text, ", ", summary.unsupported(), " unsupported");
    context_.console.Print(absl::StrCat(text, ", ", TightnessText(summary.tightness()), "\n"));
  }

  const Context& context_;
  const Flags& flags_;
  const v1::DescribeResponse& server_;
  v1::Campaign campaign_;
  std::set<std::string> known_ids_;
  v1::CampaignSummary totals_;
  int64_t new_findings_ = 0;
};

}  // namespace

Outcome GenCommand(const Context& context) {
  const Flags& flags = context.flags;
  ASSIGN_OR_RETURN(const v1::DescribeResponse server, DescribeForTarget(context));
  RETURN_IF_ERROR(MakeFolder(flags.out));
  v1::GenerateRequest request;
  *request.mutable_block() = BlockOf(flags, server);
  const auto save = [&](int64_t index, const std::string& program) -> absl::Status {
    const std::string file = std::filesystem::path(flags.out) / absl::StrFormat("%06d.sw", index);
    RETURN_IF_ERROR(WriteFile(file, program));
    if (flags.json) JsonLine(context.console).Field("file", file).Field("index", index);
    context.console.SetProgress(
        absl::StrCat(index - flags.start + 1, " of ", ProgramCount(flags), " programs"));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(context.client.Generate(request, save, context.UntilInterrupted()));
  if (!flags.json) {
    context.console.Print(absl::StrCat("wrote ", FormatCount(ProgramCount(flags), "program"),
                                       " to ", flags.out, "\n"));
  }
  return ExitStatus::kOk;
}

Outcome FuzzCommand(const Context& context) {
  if (!context.flags.files.empty()) {
    return Invalid("templates are not supported yet; `stridewise check` tests a given program");
  }
  ASSIGN_OR_RETURN(const v1::DescribeResponse server, DescribeForTarget(context));
  return CampaignDriver(context, server).Run();
}

}  // namespace stridewise::cli
