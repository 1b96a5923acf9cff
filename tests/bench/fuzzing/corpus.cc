#include "tests/bench/fuzzing/corpus.h"

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/program/inputs.h"
#include "core/program/text/print.h"
#include "core/status/macros.h"
#include "tests/faults/answers.h"

namespace stridewise::bench {
namespace {

bool IsChosen(absl::string_view name, const std::vector<std::string>& parts) {
  const auto is_in_name = [&](const std::string& part) { return absl::StrContains(name, part); };
  return parts.empty() || absl::c_any_of(parts, is_in_name);
}

}  // namespace

std::vector<Subject<faults::Fault>> ChosenFaults(const Settings& settings) {
  std::vector<Subject<faults::Fault>> chosen;
  for (const faults::Fault& fault : faults::AllFaults()) {
    if (IsChosen(fault.name, settings.faults))
      chosen.push_back({&fault, faults::Plant({fault.name})});
  }
  return chosen;
}

std::vector<Subject<faults::Variant>> ChosenVariants(const Settings& settings) {
  std::vector<Subject<faults::Variant>> chosen;
  for (const faults::Variant& variant : faults::CorrectVariants()) {
    if (!IsChosen(variant.name, settings.variants)) continue;
    chosen.push_back({&variant, faults::AlteredTarget(variant.alterations)});
  }
  return chosen;
}

absl::StatusOr<const Answer*> Sample::Plain() {
  if (!plain_) {
    ASSIGN_OR_RETURN(plain_, faults::AlteredTarget().RunOne(trial_));
  }
  return &*plain_;
}

absl::StatusOr<Judgement> Sample::Judge(const Answer& answer, const Profile& profile) {
  for (const Judged& earlier : judged_) {
    if (earlier.profile == &profile && faults::AreIdentical(earlier.answer, answer)) {
      return earlier.judgement;
    }
  }
  ASSIGN_OR_RETURN(Judgement judgement, stridewise::Judge(trial_, answer, profile));
  judged_.push_back({answer, &profile, judgement});
  return judgement;
}

absl::Status InParallel(int64_t count, int jobs, absl::FunctionRef<absl::Status(int64_t)> work) {
  std::atomic<int64_t> next = 0;
  std::mutex mutex;
  absl::Status failure;
  const auto take_turns = [&] {
    for (int64_t i = next++; i < count; i = next++) {
      const absl::Status status = work(i);
      if (status.ok()) continue;
      const std::lock_guard lock(mutex);
      failure.Update(status);
      next = count;
    }
  };
  std::vector<std::thread> threads(jobs);
  for (std::thread& thread : threads) thread = std::thread(take_turns);
  for (std::thread& thread : threads) thread.join();
  return failure;
}

absl::Status ForEachSample(const Settings& settings, int64_t count,
                           absl::FunctionRef<absl::Status(Sample&)> visit,
                           const GeneratorOptions& options) {
  ASSIGN_OR_RETURN(const Generator generator, Generator::Make(options));
  return InParallel(count, settings.jobs, [&](int64_t index) -> absl::Status {
    ASSIGN_OR_RETURN(const Program program,
                     generator.Generate({settings.seed, static_cast<uint64_t>(index)}));
    ASSIGN_OR_RETURN(BoundInputs inputs, BindInputs(program));
    Sample sample(index, {&program, std::move(inputs.buffers)});
    return visit(sample);
  });
}

std::string Excerpt(const Program& program) {
  constexpr size_t kWidth = 200;
  const std::string text = PrintProgram(program);
  std::string excerpt;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&excerpt, "      ", line.substr(0, kWidth),
                    line.size() > kWidth ? "...\n" : "\n");
  }
  return excerpt;
}

}  // namespace stridewise::bench
