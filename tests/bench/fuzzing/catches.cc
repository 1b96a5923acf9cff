// Catches: the first program on which an oracle reports each planted fault.
#include <array>
#include <atomic>
#include <limits>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "core/status/macros.h"
#include "tests/bench/fuzzing/corpus.h"
#include "tests/bench/fuzzing/rivals.h"
#include "tests/bench/fuzzing/sections.h"
#include "tests/faults/answers.h"

namespace stridewise::bench {
namespace {

// The least index that has been offered. Thread-safe.
class FirstIndex {
 public:
  bool found() const { return index_ != kNever; }
  int64_t index() const { return index_; }
  bool IsAfter(int64_t index) const { return index_ > index; }
  std::string ToString() const { return found() ? absl::StrCat(index_.load()) : "-"; }

  void Offer(int64_t index) {
    int64_t seen = index_;
    while (index < seen && !index_.compare_exchange_weak(seen, index)) {
    }
  }

 private:
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();
  std::atomic<int64_t> index_ = kNever;
};

struct Catches {
  FirstIndex reached;  // The program has a node to which the fault applies.
  FirstIndex fired;    // The answer is not the reference's.
  FirstIndex judge;
  std::array<FirstIndex, kRivalNames.size()> rivals;
};

absl::Status TryToCatch(Sample& sample, const faults::AlteredTarget& target, Catches& catches) {
  const int64_t index = sample.index();
  const auto is_open = [&](const FirstIndex& first) { return first.IsAfter(index); };
  if (!is_open(catches.judge) && absl::c_none_of(catches.rivals, is_open)) return absl::OkStatus();
  if (!target.Concerns(sample.program())) return absl::OkStatus();
  catches.reached.Offer(index);
  ASSIGN_OR_RETURN(const Answer* plain, sample.Plain());
  ASSIGN_OR_RETURN(const Answer answer, target.RunOne(sample.trial()));
  if (faults::AreIdentical(answer, *plain)) return absl::OkStatus();
  catches.fired.Offer(index);
  const auto objects = RivalsObject(answer, *plain);
  for (size_t r = 0; r < objects.size(); ++r) {
    if (objects[r]) catches.rivals[r].Offer(index);
  }
  if (!is_open(catches.judge)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Judgement judgement, sample.Judge(answer, StrictProfile()));
  if (IsFailure(judgement.verdict)) catches.judge.Offer(index);
  return absl::OkStatus();
}

absl::string_view WhyMissed(const Catches& catches) {
  if (catches.judge.found()) return "";
  if (catches.fired.found()) return "  missed: the judge accepted its answers";
  return catches.reached.found() ? "  missed: it changed no answer"
                                 : "  missed: no program reached it";
}

// Shows the program on which a fault that the judge missed came nearest to being caught.
absl::Status PrintAcceptedProgram(const Settings& settings, const Catches& catches) {
  if (catches.judge.found() || !catches.fired.found()) return absl::OkStatus();
  const FirstIndex& first = catches.rivals[0].found() ? catches.rivals[0] : catches.fired;
  ASSIGN_OR_RETURN(const Program program, GenerateProgram(settings.seed, first.index()));
  absl::PrintF("%s", Excerpt(program));
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureCatches(const Settings& settings, Scoreboard& board) {
  const std::vector<Subject<faults::Fault>> faults = ChosenFaults(settings);
  std::vector<Catches> catches(faults.size());
  const auto try_all = [&](Sample& sample) {
    for (size_t f = 0; f < faults.size(); ++f) {
      RETURN_IF_ERROR(TryToCatch(sample, faults[f].target, catches[f]));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(ForEachSample(settings, settings.catches_programs, try_all));

  absl::PrintF("%-42s %7s %7s", "fault: the first program on which it", "fired", "judge");
  for (const char* rival : kRivalNames) absl::PrintF(" %13s", rival);
  absl::PrintF("\n");
  for (size_t f = 0; f < faults.size(); ++f) {
    absl::PrintF("%-42s %7s %7s", faults[f].definition->name, catches[f].fired.ToString(),
                 catches[f].judge.ToString());
    for (const FirstIndex& first : catches[f].rivals) absl::PrintF(" %13s", first.ToString());
    absl::PrintF("%s\n", WhyMissed(catches[f]));
    if (settings.verbose) RETURN_IF_ERROR(PrintAcceptedProgram(settings, catches[f]));
  }

  const auto percent = [&](int64_t count) { return 100.0 * count / std::ssize(faults); };
  const int64_t found = absl::c_count_if(catches, [](const Catches& c) { return c.judge.found(); });
  board.AtLeast(absl::StrFormat("%% of planted faults found within %d programs (%d of %d)",
                                settings.catches_programs, found, faults.size()),
                percent(found), 95, 1);
  for (size_t r = 0; r < kRivalNames.size(); ++r) {
    const int64_t count =
        absl::c_count_if(catches, [&](const Catches& c) { return c.rivals[r].found(); });
    board.Note(absl::StrFormat("  by %s (%d)", kRivalNames[r], count),
               absl::StrFormat("%.1f", percent(count)));
  }
  return absl::OkStatus();
}

}  // namespace stridewise::bench
