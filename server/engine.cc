#include "server/engine.h"

#include <algorithm>
#include <utility>

#include "core/device/cpu/cpu_device.h"
#include "core/status/macros.h"
#include "core/tensor/machine.h"
#include "server/limits.h"
#include "server/overhead.h"
#include "server/stopwatch.h"

namespace stridewise {
namespace {

constexpr int64_t kMaxCacheBytes = int64_t{64} << 20U;

// The inputs' contents in cached programs count against the budget as tensors, too.
int64_t CacheBytes(const ServerLimits& limits) {
  return std::min(kMaxCacheBytes, limits.memory_bytes / 16);
}

// An embedded server has its process in common with its client, and cannot answer for it.
int64_t OwnBytes(const ServerLimits& limits, bool is_embedded) {
  return is_embedded || limits.memory_bytes < kLeastWholeBudget ? 0
                                                                : kServerBytes + CacheBytes(limits);
}

PoolShare::Limits LimitsOfShare(const Engine& engine, int64_t budget) {
  const int64_t whole = engine.limits.memory_bytes;
  return {.budget = budget,
          .largest_buffer = engine.limits.tensor_bytes,
          .room = whole < kLeastWholeBudget ? 0 : whole - engine.own_memory.bytes()};
}

bool AllStoragesFit(const Program& program, int64_t budget) {
  for (const int64_t bytes : program.storage_bytes) {
    if (bytes > budget) return false;
    budget -= bytes;
  }
  return true;
}

}  // namespace

Engine::Engine(const ServerOptions& options, Log opened_log)
    : limits(WithDefaults(options.limits)),
      target_program(options.target_program),
      log(std::move(opened_log)),
      memory(limits.memory_bytes),
      own_memory(memory, OwnBytes(limits, options.listen.empty())),
      devices(options.devices),
      programs(limits.cached_programs, CacheBytes(limits)),
      calls(limits.calls, "calls"),
      workers(limits.workers, "programs", limits.queued),
      campaigns(limits.campaigns, "campaigns and checks"),
      metrics([this] {
        return Metrics::Load{.is_serving = is_serving,
                             .memory_used_bytes = memory.live_bytes(),
                             .memory_overhead_bytes = memory.overhead_bytes(),
                             .memory_budget_bytes = memory.budget(),
                             .calls = calls.taken(),
                             .busy_workers = workers.taken(),
                             .queued = workers.waiting(),
                             .campaigns = campaigns.taken(),
                             .devices = devices.made()};
      }) {}

PoolShare Engine::ShareOfMemory() { return {memory, LimitsOfShare(*this, limits.memory_bytes)}; }

PoolShare Engine::ShareOfCampaignMemory() {
  return {memory, LimitsOfShare(*this, (limits.memory_bytes - own_memory.bytes()) / 2),
          campaign_bytes};
}

absl::StatusOr<Slots::Slot> Engine::TakeWorker(const StopToken& stop) {
  const Stopwatch waiting;
  ASSIGN_OR_RETURN(Slots::Slot worker, workers.Take(stop));
  metrics.ObserveQueue(waiting.seconds());
  return worker;
}

absl::Status Engine::InCompileTime(const StopToken& stop,
                                   absl::FunctionRef<absl::Status(const StopToken&)> work) const {
  absl::Status status = work(StopToken(StopToken::Clock::now() + limits.compile_time, &stop));
  if (!absl::IsDeadlineExceeded(status) || !stop.Check().ok()) return status;
  return absl::ResourceExhaustedError(
      absl::StrCat("the program takes longer to compile than the limit of ",
                   limits.compile_time.count(), " ms"));
}

absl::StatusOr<GpuEstimate> Engine::Place(const Program& program, int threads,
                                          const StopToken& stop) const {
  const int cores = ThisMachine().cores;
  GpuEstimate estimate;
  const auto plan_it = [&](const StopToken& limited) -> absl::Status {
    ASSIGN_OR_RETURN(const Plan plan, MakePlan(program, limited));
    estimate = EstimateOnGpu(plan, threads == 0 ? cores : std::min(threads, cores));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(InCompileTime(stop, plan_it));
  return estimate;
}

absl::StatusOr<Program> Engine::Decode(const v1::Program& message, Allocator& allocator,
                                       const StopToken& stop) {
  Program program;
  const auto decode = [&](const StopToken& limited) -> absl::Status {
    ASSIGN_OR_RETURN(program, DecodeWithinLimits(message, limits, allocator, limited));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(InCompileTime(stop, decode));
  return program;
}

absl::Status Engine::Admit(const Program& program, const StopToken& stop) const {
  // Most programs fit even unfused, and need not be planned an extra time.
  if (AllStoragesFit(program, memory.budget())) return absl::OkStatus();
  return InCompileTime(stop, [&](const StopToken& limited) -> absl::Status {
    ASSIGN_OR_RETURN(const PlanSummary plan, SummarizeForCpu(program, limited));
    if (plan.peak_bytes <= memory.budget()) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat("the program needs ", plan.peak_bytes,
                                                     " bytes, more than the memory budget of ",
                                                     memory.budget(), " bytes"));
  });
}

}  // namespace stridewise
