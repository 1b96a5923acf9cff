#include "clients/cli/campaign/evidence.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "clients/cli/campaign/report/finding_text.h"
#include "clients/cli/campaign/report/markup.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "core/status/macros.h"
#include "proto/wire/text.h"
#include "server/fuzz_wire.h"

namespace stridewise::cli {
namespace {

void AddSection(const std::string& title, const std::string& text, Evidence& evidence) {
  v1::ReportSection& section = evidence.sections.emplace_back();
  section.set_title(title);
  section.set_text(wire::ToUtf8(text));
}

// The last stage is the usual one, on which the finding was made.
absl::StatusOr<std::string> TryStages(const Context& context, const Aim& aim,
                                      const std::shared_ptr<ExecTarget>& target,
                                      const std::vector<std::string>& stages,
                                      const v1::Finding& finding) {
  const absl::Cleanup restore = [&] { target->set_stage(""); };
  const std::unique_ptr<Checker> checker = context.client.OpenChecker(
      aim.target, AsClientTarget(target, context.interrupt), context.UntilInterrupted());
  v1::Case test_case;
  test_case.mutable_program()->set_text(finding.program());
  Facts verdicts;
  for (const std::string& stage : stages) {
    target->set_stage(stage);
    ASSIGN_OR_RETURN(const v1::Judgement judgement,
                     &stage == &stages.back() ? finding.judgement() : checker->Check(test_case));
    const std::string text = JudgementText(judgement);
    verdicts.emplace_back(stage, text.substr(0, text.find('\n')));
  }
  return FactsText(verdicts);
}

absl::Status AddRepro(const Context& context, const Aim& aim, ExecTarget& target,
                      const Greeting& greeting, const v1::Finding& finding, Evidence& evidence) {
  ASSIGN_OR_RETURN(const Program program, ParseProgram(finding.program()));
  ASSIGN_OR_RETURN(BoundInputs inputs, BindInputs(program));
  const Trial trial{&program, std::move(inputs.buffers)};
  if (absl::string_view command = aim.target.client(); absl::ConsumePrefix(&command, "exec:")) {
    evidence.files.emplace_back("request.jsonl", target.RequestFor(trial) + "\n");
    AddSection("Without stridewise",
               absl::StrCat("sh -c ", ShellWord(std::string(command)), " < request.jsonl"),
               evidence);
  }
  if (!greeting.writes_repros) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Judgement judgement, DecodeJudgement(finding.judgement()));
  ASSIGN_OR_RETURN(const std::string source,
                   target.Ask(ExecTarget::kRepro, trial, judgement, context.interrupt));
  evidence.files.emplace_back("repro.py", source);
  AddSection("repro.py", Abridge(source), evidence);
  return absl::OkStatus();
}

absl::StatusOr<std::string> AskForCause(ExecTarget& target, const v1::Finding& finding,
                                        const StopToken& stop) {
  ASSIGN_OR_RETURN(const Greeting greeting, target.Greet(stop));
  if (!greeting.names_causes || finding.reproduced() < std::max(finding.reruns(), 1)) return "";
  ASSIGN_OR_RETURN(const Program program, ParseProgram(finding.program()));
  ASSIGN_OR_RETURN(BoundInputs inputs, BindInputs(program));
  ASSIGN_OR_RETURN(const Judgement judgement, DecodeJudgement(finding.judgement()));
  return target.Ask(ExecTarget::kCause, {&program, std::move(inputs.buffers)}, judgement, stop);
}

}  // namespace

std::string CauseOf(const Context& context, const std::shared_ptr<ExecTarget>& target,
                    const v1::Finding& finding) {
  constexpr size_t kLongestCause = 300;
  if (target == nullptr || !context.interrupt.Check().ok()) return "";
  const std::string cause = AskForCause(*target, finding, context.interrupt).value_or("");
  return wire::ToUtf8(cause.substr(0, std::min(cause.find('\n'), kLongestCause)));
}

absl::StatusOr<Evidence> GatherEvidence(const Context& context, const Aim& aim,
                                        const std::shared_ptr<ExecTarget>& target,
                                        const v1::Finding& finding) {
  ASSIGN_OR_RETURN(const Greeting greeting, target->Greet(context.interrupt));
  Evidence evidence;
  if (!greeting.stages.empty()) {
    const absl::StatusOr<std::string> stages =
        TryStages(context, aim, target, greeting.stages, finding);
    AddSection("Stages", stages.value_or(absl::StrCat("not tried: ", stages.status().message())),
               evidence);
  }
  const absl::Status written = AddRepro(context, aim, *target, greeting, finding, evidence);
  if (!written.ok()) AddSection("No repro.py", std::string(written.message()), evidence);
  RETURN_IF_ERROR(context.interrupt.Check());
  return evidence;
}

absl::Status AddEvidence(const Evidence& evidence, StoredFinding& stored) {
  stored.record.mutable_sections()->Assign(evidence.sections.begin(), evidence.sections.end());
  return stored.dir.empty() ? absl::OkStatus() : AmendFinding(stored, evidence.files);
}

}  // namespace stridewise::cli
