// The RPCs that say what the server would do.
#include <algorithm>

#include "core/device/cpu/cpu_device.h"
#include "core/fuzz/generate/generator.h"
#include "core/fuzz/profile/profile.h"
#include "core/ops/op.h"
#include "core/program/sparse_inputs.h"
#include "server/handlers.h"
#include "server/limits.h"
#include "server/row_wire.h"

namespace stridewise {
namespace {

v1::Kernel EncodeKernel(const KernelSummary& kernel) {
  v1::Kernel message;
  message.set_kind(kernel.kind);
  message.mutable_ops()->Assign(kernel.ops.begin(), kernel.ops.end());
  message.mutable_domain()->Assign(kernel.domain.begin(), kernel.domain.end());
  message.set_bytes_read(kernel.bytes_read);
  message.set_bytes_written(kernel.bytes_written);
  message.set_scratch_bytes(kernel.scratch_bytes);
  message.mutable_reasons()->Assign(kernel.reasons.begin(), kernel.reasons.end());
  message.mutable_needs()->Assign(kernel.needs.begin(), kernel.needs.end());
  return message;
}

// Compiling holds a few megabytes outside the budget. They would drown a small program's figure.
int64_t WithCompiler(int64_t peak_bytes) {
  constexpr int64_t kCompilerBytes = int64_t{3} << 20U;
  constexpr int64_t kSmallPeak = int64_t{8} << 20U;
  const bool counts = peak_bytes >= kSmallPeak && peak_bytes <= INT64_MAX - kCompilerBytes;
  return peak_bytes + (counts ? kCompilerBytes : 0);
}

absl::Status WeighGpu(const Engine& engine, const Device& gpu, const Program& program,
                      const StopToken& stop, v1::PlanResponse& response) {
  ASSIGN_OR_RETURN(const GpuEstimate placement, engine.Place(program, 0, stop));
  const bool fits = std::ranges::any_of(gpu.cards(), [&](const CardLoad& card) {
    return !card.is_lost && response.peak_bytes() <= card.budget_bytes;
  });
  if (placement.prefers_gpu && fits) response.set_placement(gpu.name());
  response.set_placement_reason(placement.reason +
                                (fits ? "" : ", and it does not fit the GPU's memory"));
  return absl::OkStatus();
}

// For a program that no device was asked for. `response` names the server's first device.
absl::Status Place(Engine& engine, const Program& program, const StopToken& stop,
                   v1::PlanResponse& response) {
  const int64_t budget = engine.memory.budget();
  const std::string limit = absl::StrCat("the memory budget of ", budget, " bytes");
  if (response.peak_bytes() <= budget) {
    response.set_placement_reason("it fits " + limit);
    const Device* accelerator = engine.devices.Accelerator();
    return accelerator == nullptr ? absl::OkStatus()
                                  : WeighGpu(engine, *accelerator, program, stop, response);
  }
  const absl::Status splits = engine.InCompileTime(stop, [&](const StopToken& limited) {
    const absl::StatusOr<v1::RowSplit> split =
        PlanRowSplit(program, std::min(budget, engine.limits.tensor_bytes), limited);
    if (split.ok()) *response.mutable_split() = *split;
    return split.status();
  });
  if (!absl::IsFailedPrecondition(splits)) RETURN_IF_ERROR(splits);
  response.set_placement(splits.ok() ? "distributed" : "none");
  response.set_placement_reason(absl::StrCat(
      "it exceeds ", limit,
      splits.ok() ? ", but splits by rows" : ", and does not split by rows: ", splits.message()));
  return absl::OkStatus();
}

absl::Status DescribePlan(Engine& engine, const Program& program, bool is_placed,
                          const StopToken& stop, v1::PlanResponse& response) {
  ASSIGN_OR_RETURN(const PlanSummary plan, SummarizeForCpu(program, stop));
  for (const KernelSummary& kernel : plan.kernels) *response.add_kernels() = EncodeKernel(kernel);
  response.set_input_bytes(plan.input_bytes);
  response.set_output_bytes(plan.output_bytes);
  response.set_peak_bytes(plan.peak_bytes);
  if (is_placed) {
    response.set_placement_reason("it was asked for");
  } else {
    RETURN_IF_ERROR(Place(engine, program, stop, response));
  }
  response.set_peak_bytes(WithCompiler(plan.peak_bytes));
  return absl::OkStatus();
}

v1::OpDescription EncodeOp(const Op& op) {
  v1::OpDescription message;
  message.set_name(absl::StrCat(op.name, op.Has(kOnlyInPlace) ? "_" : ""));
  message.set_family(FamilyName(op));
  message.set_signature(Signature(op));
  for (const Param& param : op.params) message.add_parameters(std::string(param.name));
  message.set_has_in_place(op.Has(kInPlaceForm) && !op.Has(kOnlyInPlace));
  message.set_has_out(op.Has(kOutForm));
  return message;
}

v1::Description EncodeDescription(const std::string& name, const std::string& description) {
  v1::Description message;
  message.set_name(name);
  message.set_description(description);
  return message;
}

}  // namespace

absl::StatusOr<v1::PlanResponse> HandlePlan(Engine& engine, const v1::PlanRequest& request,
                                            PoolShare& memory, const StopToken& stop) {
  v1::PlanResponse response;
  ASSIGN_OR_RETURN(*response.mutable_placement(), engine.devices.Resolve(request.device()));
  ASSIGN_OR_RETURN(const Slots::Slot worker, engine.TakeWorker(stop));
  ASSIGN_OR_RETURN(Program program, engine.Decode(request.program(), memory, stop));
  if (request.has_partition()) {
    ASSIGN_OR_RETURN(*response.mutable_partition(), PlanPartition(program, request.partition()));
    return response;
  }
  ASSIGN_OR_RETURN(const Device* device, engine.devices.Get(response.placement()));
  program.keeps_outputs_sparse = request.sparse_outputs();
  if (device->takes_entries()) program = WithExpectedEntries(std::move(program));
  const auto describe = [&](const StopToken& limited) {
    return DescribePlan(engine, program, request.device() == response.placement(), limited,
                        response);
  };
  RETURN_IF_ERROR(engine.InCompileTime(stop, describe));
  return response;
}

absl::StatusOr<v1::DescribeResponse> HandleDescribe(Engine& engine,
                                                    const v1::DescribeRequest& request,
                                                    PoolShare& /*memory*/,
                                                    const StopToken& /*stop*/) {
  v1::DescribeResponse response;
  response.set_version(Version());
  response.set_generator_version(kGeneratorVersion);
  for (const Op* op : AllOps()) *response.add_ops() = EncodeOp(*op);
  for (const DTypeInfo& dtype : kDTypes) response.add_dtypes(dtype.name);
  for (const std::string& name : engine.devices.names()) {
    const bool is_named = request.only_gpu() == name;
    if (!request.only_gpu().empty() && !is_named && engine.devices.IsGpu(name)) continue;
    // One that cannot be made is left out. A request for it gets the reason.
    const absl::StatusOr<Device*> device = engine.devices.Get(name);
    if (is_named) RETURN_IF_ERROR(device.status());
    if (device.ok()) *response.add_devices() = EncodeDescription(name, (*device)->description());
  }
  for (const Profile& profile : BuiltInProfiles()) {
    *response.add_profiles() = EncodeDescription(profile.name, profile.description);
    response.mutable_profiles()->rbegin()->set_text(profile.text);
  }
  for (const LayoutKind layout : kLayoutKinds) response.add_layouts(Name(layout));
  *response.mutable_limits() = EncodeLimits(engine.limits);
  return response;
}

}  // namespace stridewise
