// Failures that need other programs in the same call of the target.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/fuzz/minimize/examiner.h"

namespace stridewise::minimize {

// The positions of few trials of `batch`, ascending and with `victim` among them, in whose company
// the victim gets `verdict`. Nullopt if it does not even in the whole batch. Settles for more of
// them after a bounded number of calls, or at `deadline`.
absl::StatusOr<std::optional<std::vector<size_t>>> ShrinkBatch(
    const Examiner& examiner, absl::Span<const Trial> batch, size_t victim, Verdict verdict,
    StopToken::Clock::time_point deadline);

}  // namespace stridewise::minimize
