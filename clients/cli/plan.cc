// `stridewise plan`.

#include "absl/strings/str_join.h"
#include "clients/cli/case_files.h"
#include "clients/cli/command.h"
#include "clients/cli/format.h"
#include "clients/cli/json_line.h"
#include "core/status/macros.h"

namespace stridewise::cli {
namespace {

void PrintPlanAsJson(Console& console, const std::string& file, const v1::PlanResponse& plan) {
  JsonLine line(console);
  line.Field("file", file).Field("placement", plan.placement());
  line.Field("peak_bytes", plan.peak_bytes());
  line.Field("input_bytes", plan.input_bytes()).Field("output_bytes", plan.output_bytes());
  line.Key("kernels").BeginArray();
  for (const v1::Kernel& kernel : plan.kernels()) {
    line.BeginObject().Field("template", kernel.kind());
    line.List("ops", kernel.ops()).List("domain", kernel.domain());
    line.Field("bytes_read", kernel.bytes_read()).Field("bytes_written", kernel.bytes_written());
    line.End();
  }
}

std::string PlanText(const std::string& file, const v1::PlanResponse& plan) {
  std::vector<std::vector<std::string>> rows = {
      {"#", "template", "domain", "reads", "writes", "ops"}};
  for (const v1::Kernel& kernel : plan.kernels()) {
    rows.push_back({std::to_string(rows.size()), kernel.kind(),
                    kernel.domain().empty() ? "scalar" : absl::StrJoin(kernel.domain(), " x "),
                    FormatBytes(kernel.bytes_read()), FormatBytes(kernel.bytes_written()),
                    absl::StrJoin(kernel.ops(), " ")});
  }
  return absl::StrCat(file, ": ", FormatCount(plan.kernels_size(), "kernel"), " on ",
                      plan.placement(), "\n", plan.kernels().empty() ? "" : FormatTable(rows),
                      "  memory: ", FormatBytes(plan.peak_bytes()), " at the peak, with ",
                      FormatBytes(plan.input_bytes()), " of inputs and ",
                      FormatBytes(plan.output_bytes()), " of outputs\n");
}

}  // namespace

Outcome PlanCommand(const Context& context) {
  RETURN_IF_ERROR(CheckDevice(context));
  return ForEachFile(context, [&](const std::string& file) -> Outcome {
    v1::PlanRequest request;
    ASSIGN_OR_RETURN(*request.mutable_program(), ReadProgram(file));
    request.set_device(context.flags.device);
    ASSIGN_OR_RETURN(const v1::PlanResponse plan,
                     context.client.Plan(request, context.ForFile(file)));
    if (context.flags.json) {
      PrintPlanAsJson(context.console, file, plan);
    } else {
      context.console.Print(PlanText(file, plan));
    }
    return ExitStatus::kOk;
  });
}

}  // namespace stridewise::cli
