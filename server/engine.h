// What the calls to one server share.
#pragma once

#include <atomic>
#include <string>

#include "absl/status/statusor.h"
#include "core/plan/placement.h"
#include "core/program/program.h"
#include "core/status/slots.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"
#include "core/tensor/pool_share.h"
#include "server/devices.h"
#include "server/log.h"
#include "server/metrics.h"
#include "server/options.h"
#include "server/program_cache.h"
#include "stridewise/v1/program.pb.h"

namespace stridewise {

// Thread-safe. Each member may use those above it.
struct Engine {
  // The limits pass CheckLimits.
  Engine(const ServerOptions& options, Log opened_log);

  // For the tensors of one call.
  PoolShare ShareOfMemory();
  // All of these together leave half of the room to the other calls.
  PoolShare ShareOfCampaignMemory();

  // Work is done while holding one of these, and waiting for a client never is.
  absl::StatusOr<Slots::Slot> TakeWorker(const StopToken& stop);

  // Gives `work` a token that also stops at the limit on compile time, and then names that limit.
  absl::Status InCompileTime(const StopToken& stop,
                             absl::FunctionRef<absl::Status(const StopToken&)> work) const;

  // Refuses a program that is past a limit. The contents of its inputs come from `allocator`.
  absl::StatusOr<Program> Decode(const v1::Program& message, Allocator& allocator,
                                 const StopToken& stop);

  // Refuses a program that would not fit the memory budget even if it ran alone.
  absl::Status Admit(const Program& program, const StopToken& stop) const;

  // Whether a run of `program` with up to `threads`, or 0 for all, should go to a GPU.
  absl::StatusOr<GpuEstimate> Place(const Program& program, int threads,
                                    const StopToken& stop) const;

  const ServerLimits limits;  // With a number in place of each 0.
  const std::string target_program;
  const Log log;
  std::atomic<bool> is_serving = true;
  BufferPool memory;
  // The server's own part, unless it is embedded or the budget is too small to hold it.
  const BufferPool::Overhead own_memory;
  const PoolShare::Count campaign_bytes = PoolShare::NewCount();
  Devices devices;
  ProgramCache programs;
  Slots calls;
  Slots workers;
  Slots campaigns;
  Metrics metrics;
};

}  // namespace stridewise
