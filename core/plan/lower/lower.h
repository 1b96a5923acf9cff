// Decomposes a program's ops into terms, and its writes into versions of storages.
#pragma once

#include "absl/status/statusor.h"
#include "core/plan/graph.h"
#include "core/program/program.h"
#include "core/status/stop.h"

namespace stridewise {

absl::StatusOr<Lowered> Lower(const Program& program, const StopToken& stop);

}  // namespace stridewise
