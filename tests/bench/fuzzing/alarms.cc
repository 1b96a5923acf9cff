// False alarms: failures reported on implementations that are correct.
#include <array>
#include <atomic>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/fuzz/reduce.h"
#include "core/status/macros.h"
#include "tests/bench/fuzzing/corpus.h"
#include "tests/bench/fuzzing/rivals.h"
#include "tests/bench/fuzzing/sections.h"
#include "tests/faults/answers.h"

namespace stridewise::bench {
namespace {

constexpr int64_t kAlarmsShown = 5;  // For each variant.

struct AlarmCounts {
  std::atomic<int64_t> programs = 0;
  std::atomic<int64_t> changed = 0;  // Answers that differ from the reference's in some bit.
  std::atomic<int64_t> alarms = 0;
  std::array<std::atomic<int64_t>, kRivalNames.size()> rival_alarms{};
};

// Runs programs on the variants and counts, for each, who objects. Thread-safe.
class AlarmSurvey {
 public:
  explicit AlarmSurvey(const Settings& settings)
      : settings_(settings), variants_(ChosenVariants(settings)), counts_(variants_.size() + 1) {}

  // Judges the answer of every variant that concerns the program; or else those of one in turn, and
  // of the variants that few programs concern. If there is none, all would give the reference's
  // answer, and that is judged.
  absl::Status Visit(Sample& sample, bool every_variant) {
    std::vector<size_t> concerned;
    for (size_t v = 0; v < variants_.size(); ++v) {
      if (variants_[v].target.Concerns(sample.program())) concerned.push_back(v);
    }
    if (concerned.empty()) return Try(sample, variants_.size());
    const size_t in_turn = concerned[sample.index() % concerned.size()];
    for (const size_t v : concerned) {
      const bool is_narrow = variants_[v].definition->alterations.size() == 1;
      if (every_variant || v == in_turn || is_narrow) RETURN_IF_ERROR(Try(sample, v));
    }
    return absl::OkStatus();
  }

  void Print() const {
    absl::PrintF("%-26s %-8s %9s %9s %7s", "variant", "profile", "programs", "changed", "alarms");
    for (const char* rival : kRivalNames) absl::PrintF(" %13s", rival);
    for (size_t v = 0; v < counts_.size(); ++v) {
      const AlarmCounts& counts = counts_[v];
      absl::PrintF("\n%-26s %-8s %9d %9d %7d", NameOf(v), ProfileOf(v).name, counts.programs.load(),
                   counts.changed.load(), counts.alarms.load());
      for (const auto& alarms : counts.rival_alarms) absl::PrintF(" %13d", alarms.load());
    }
    absl::PrintF("\n");
  }

  int64_t Total(absl::FunctionRef<int64_t(const AlarmCounts&)> count) const {
    int64_t total = 0;
    for (const AlarmCounts& counts : counts_) total += count(counts);
    return total;
  }

 private:
  // The position after the last variant stands for the reference.
  bool IsReference(size_t v) const { return v == variants_.size(); }
  absl::string_view NameOf(size_t v) const {
    return IsReference(v) ? "(the reference)" : variants_[v].definition->name;
  }
  const Profile& ProfileOf(size_t v) const {
    return IsReference(v) ? StrictProfile() : *variants_[v].definition->profile;
  }

  absl::Status Try(Sample& sample, size_t v) {
    AlarmCounts& counts = counts_[v];
    ++counts.programs;
    ASSIGN_OR_RETURN(const Answer* plain, sample.Plain());
    ASSIGN_OR_RETURN(const Answer answer,
                     IsReference(v) ? *plain : variants_[v].target.RunOne(sample.trial()));
    if (!faults::AreIdentical(answer, *plain)) {
      ++counts.changed;
      const auto objects = RivalsObject(answer, *plain);
      for (size_t r = 0; r < objects.size(); ++r) counts.rival_alarms[r] += objects[r] ? 1 : 0;
    }
    ASSIGN_OR_RETURN(const Judgement judgement, sample.Judge(answer, ProfileOf(v)));
    if (IsFailure(judgement.verdict) && ++counts.alarms <= kAlarmsShown) {
      absl::PrintF("  false alarm on %s, program %d: %s\n%s", NameOf(v), sample.index(),
                   judgement.message, settings_.verbose ? Minimized(sample, v) : "");
    }
    return absl::OkStatus();
  }

  std::string Minimized(const Sample& sample, size_t v) const {
    faults::AlteredTarget target = IsReference(v) ? faults::AlteredTarget() : variants_[v].target;
    const absl::StatusOr<Finding> finding =
        Reduce(sample.trial(), ProfileOf(v), target, DefaultAllocator(), StopToken::Never());
    if (!finding.ok()) return Excerpt(sample.program());
    return absl::StrCat(Excerpt(finding->program), "      # ", finding->judgement.message, "\n");
  }

  const Settings& settings_;
  std::vector<Subject<faults::Variant>> variants_;
  std::vector<AlarmCounts> counts_;
};

int64_t AlarmsIn(const AlarmCounts& counts) { return counts.alarms; }
int64_t ChangesIn(const AlarmCounts& counts) { return counts.changed; }

}  // namespace

absl::Status MeasureAlarms(const Settings& settings, Scoreboard& board) {
  AlarmSurvey survey(settings);
  const auto visit = [&](Sample& sample) { return survey.Visit(sample, settings.every_variant); };
  RETURN_IF_ERROR(ForEachSample(settings, settings.alarms_programs, visit, {.ops = settings.ops}));
  survey.Print();
  board.AtMost(absl::StrFormat("false alarms in %d programs across the correct variants",
                               settings.alarms_programs),
               survey.Total(AlarmsIn), 0);
  board.AtLeast("  answers that differed from the reference's", survey.Total(ChangesIn), 1);
  return absl::OkStatus();
}

absl::Status MeasureRivalAlarms(const Settings& settings, Scoreboard& board) {
  AlarmSurvey survey(settings);
  RETURN_IF_ERROR(ForEachSample(settings, settings.rivals_programs, [&](Sample& sample) {
    return survey.Visit(sample, /*every_variant=*/true);
  }));
  survey.Print();
  board.AtMost(absl::StrFormat("false alarms in %d programs on every variant (%d changed answers)",
                               settings.rivals_programs, survey.Total(ChangesIn)),
               survey.Total(AlarmsIn), 0);
  for (size_t r = 0; r < kRivalNames.size(); ++r) {
    const int64_t alarms =
        survey.Total([&](const AlarmCounts& counts) { return counts.rival_alarms[r].load(); });
    board.Note(absl::StrCat("  of ", kRivalNames[r]), absl::StrCat(alarms));
  }
  return absl::OkStatus();
}

}  // namespace stridewise::bench
