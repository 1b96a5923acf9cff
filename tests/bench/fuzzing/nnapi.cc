// NNAPI: its published test of a requantizing concatenation, and the reach of its profiles.
#include <array>
#include <memory>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/device/cpu/cpu_device.h"
#include "core/device/reference/reference_device.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "core/status/macros.h"
#include "tests/bench/fuzzing/sections.h"
#include "tests/core/fuzz/generate/nnapi_table.h"

namespace stridewise::bench {
namespace {

constexpr absl::string_view kRequantizingTest = R"(
a = input(qu8, [2, 1, 2], data=[139, 91, 79, 44], scale=0.084, zero_point=127)
b = input(qu8, [2, 1, 2], data=[22, 62, 82, 142], scale=0.05, zero_point=0)
c = input(qu8, [2, 1, 2], data=[136, 87, 76, 204], scale=0.089, zero_point=123)
d = input(qu8, [2, 1, 2], data=[45, 114, 148, 252], scale=0.029, zero_point=0)
return cat([a, b, c, d], 2, scale=0.1, zero_point=127)
)";

constexpr auto kPublishedResult = std::to_array<int64_t>(
    {137, 97, 138, 158, 139, 95, 140, 160, 87, 57, 168, 198, 85, 199, 170, 200});

absl::Status Requantize(Device& device, Scoreboard& board) {
  ASSIGN_OR_RETURN(const Program program, ParseProgram(kRequantizingTest));
  ASSIGN_OR_RETURN(const BoundInputs inputs, BindInputs(program));
  ASSIGN_OR_RETURN(const auto executable, device.Compile(program, StopToken::Never()));
  ASSIGN_OR_RETURN(const std::vector<Tensor> outputs, executable->Run(inputs.buffers, {}));
  std::vector<int64_t> result;
  for (const Scalar element : ReadElements(outputs[0])) result.push_back(element.ToInt());
  absl::PrintF("%-10s %s\n", device.name(), absl::StrJoin(result, " "));
  result.resize(kPublishedResult.size(), -1);
  int equal = 0;
  for (size_t i = 0; i < result.size(); ++i) equal += result[i] == kPublishedResult[i] ? 1 : 0;
  board.AtLeast(
      absl::StrCat("elements of NNAPI's requantizing test as published, on ", device.name()), equal,
      kPublishedResult.size());
  return absl::OkStatus();
}

absl::Status AuditProfile(const Settings& settings, int minor_version, Scoreboard& board) {
  ASSIGN_OR_RETURN(const NnapiAudit audit,
                   AuditNnapi(minor_version, settings.seed, settings.nnapi_programs));
  const std::string name = absl::StrCat("nnapi-1.", minor_version);
  for (const std::string& cell : audit.missing) absl::PrintF("%s lacks %s\n", name, cell);
  for (const std::string& cell : audit.forbidden) absl::PrintF("%s forbids %s\n", name, cell);
  board.AtLeast(absl::StrCat("cells of its version that ", name, " generates"),
                audit.allowed - std::ssize(audit.missing), audit.allowed);
  board.AtMost("  others", audit.forbidden.size(), 0);
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureNnapi(const Settings& settings, Scoreboard& board) {
  absl::PrintF("%-10s %s\n", "published", absl::StrJoin(kPublishedResult, " "));
  RETURN_IF_ERROR(Requantize(*MakeReferenceDevice(), board));
  ASSIGN_OR_RETURN(const std::unique_ptr<Device> cpu, MakeCpuDevice());
  RETURN_IF_ERROR(Requantize(*cpu, board));
  for (int minor_version = 0; minor_version <= 3; ++minor_version) {
    RETURN_IF_ERROR(AuditProfile(settings, minor_version, board));
  }
  return absl::OkStatus();
}

}  // namespace stridewise::bench
