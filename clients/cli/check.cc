// `stridewise check` and `stridewise judge`.

#include <utility>

#include "clients/cli/case_files.h"
#include "clients/cli/command.h"
#include "clients/cli/verdicts.h"
#include "core/status/macros.h"

namespace stridewise::cli {
namespace {

ExitStatus ReportJudgement(const Context& context, const std::string& file,
                           const v1::Judgement& judgement) {
  const bool has_tightness = judgement.tightness().overall().programs() > 0;
  if (context.flags.json) {
    JsonLine line(context.console);
    AddJudgement(judgement, line.Field("file", file));
    if (has_tightness) AddTightness(judgement.tightness(), line);
  } else {
    std::string text = absl::StrCat(file, ": ", JudgementText(judgement));
    if (has_tightness && !IsFailure(judgement)) {
      absl::StrAppend(&text, " (", TightnessText(judgement.tightness()), ")");
    }
    context.console.Print(text + "\n");
  }
  return IsFailure(judgement) ? ExitStatus::kRefusedOrFound : ExitStatus::kOk;
}

Outcome JudgeFile(const Context& context, const std::string& file) {
  const Flags& flags = context.flags;
  v1::Claim claim;
  claim.set_profile(flags.profile);
  v1::Case& test_case = *claim.mutable_test_case();
  test_case.set_seed(flags.seed);
  ASSIGN_OR_RETURN(*test_case.mutable_program(), ReadProgram(file));
  ASSIGN_OR_RETURN(const NamedTensors inputs, ReadInputs(flags, test_case.program()));
  TargetAnswer answer;
  ASSIGN_OR_RETURN(answer.outputs, ReadOutputs(flags, test_case.program()));
  ASSIGN_OR_RETURN(const v1::Judgement judgement,
                   context.client.Judge(std::move(claim), inputs, answer, context.ForFile(file)));
  return ReportJudgement(context, file, judgement);
}

}  // namespace

Outcome CheckCommand(const Context& context) {
  RETURN_IF_ERROR(DescribeForTarget(context).status());
  FileChecker checker(context);
  return ForEachFile(context, [&](const std::string& file) -> Outcome {
    ASSIGN_OR_RETURN(const v1::Judgement judgement, checker.Check(file));
    return ReportJudgement(context, file, judgement);
  });
}

Outcome JudgeCommand(const Context& context) {
  RETURN_IF_ERROR(DescribeForTarget(context).status());
  return ForEachFile(context, [&](const std::string& file) { return JudgeFile(context, file); });
}

}  // namespace stridewise::cli
