// Stands in until the cpu device is built.
#include "core/device/cpu/cpu_device.h"
#include "core/plan/summary.h"

namespace stridewise {

absl::StatusOr<std::unique_ptr<Device>> MakeCpuDevice(const CpuOptions&) {
  return absl::FailedPreconditionError("this build has no cpu device");
}

absl::StatusOr<PlanSummary> SummarizePlan(const Program&, const StopToken&) {
  return absl::FailedPreconditionError("this build has no planner");
}

}  // namespace stridewise
