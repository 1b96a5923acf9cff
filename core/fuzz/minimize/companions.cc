#include "core/fuzz/minimize/companions.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/status/macros.h"

namespace stridewise::minimize {
namespace {

constexpr int kBatchCalls = 40;
constexpr int kBatchHangs = 5;

std::vector<size_t> WithVictim(std::vector<size_t> others, size_t victim) {
  others.insert(std::lower_bound(others.begin(), others.end(), victim), victim);
  return others;
}

}  // namespace

absl::StatusOr<std::optional<std::vector<size_t>>> ShrinkBatch(
    const Examiner& examiner, absl::Span<const Trial> batch, size_t victim, Verdict verdict,
    StopToken::Clock::time_point deadline) {
  int calls = 0;
  int hangs = 0;
  const auto fails_with = [&](const std::vector<size_t>& others) -> absl::StatusOr<bool> {
    std::vector<Trial> trials;
    for (const size_t i : WithVictim(others, victim)) trials.push_back(batch[i]);
    ASSIGN_OR_RETURN(const std::vector<Judgement> judgements, examiner.Examine(trials));
    ++calls;
    for (const Judgement& each : judgements) hangs += each.verdict == Verdict::kHang ? 1 : 0;
    const auto before = std::lower_bound(others.begin(), others.end(), victim) - others.begin();
    return judgements[before].verdict == verdict;
  };
  const auto has_budget = [&] {
    return calls < kBatchCalls && hangs < kBatchHangs && StopToken::Clock::now() < deadline;
  };

  std::vector<size_t> others(batch.size());
  std::iota(others.begin(), others.end(), 0);
  others.erase(others.begin() + victim);
  if (others.empty()) return std::nullopt;
  ASSIGN_OR_RETURN(const bool fails, fails_with(others));
  if (!fails) return std::nullopt;
  // Takes out ever shorter runs. The victim is known to pass alone.
  for (size_t run = others.size(); run > 1 && others.size() > 1;) {
    run = (std::min(run, others.size()) + 1) / 2;
    for (size_t begin = 0; begin < others.size() && has_budget();) {
      std::vector<size_t> fewer = others;
      fewer.erase(fewer.begin() + begin, fewer.begin() + std::min(begin + run, fewer.size()));
      if (fewer.empty()) break;
      ASSIGN_OR_RETURN(const bool still_fails, fails_with(fewer));
      if (still_fails) {
        others = std::move(fewer);
      } else {
        begin += run;
      }
    }
  }
  return WithVictim(std::move(others), victim);
}

}  // namespace stridewise::minimize
