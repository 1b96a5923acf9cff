// The programs, faults and variants that the sections share, and the threads that work on them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/fuzz/judge.h"
#include "tests/bench/fuzzing/settings.h"
#include "tests/faults/faults.h"
#include "tests/faults/variants.h"

namespace stridewise::bench {

// A planted fault or a correct variant, and the reference altered by it.
template <typename Definition>
struct Subject {
  const Definition* definition;
  faults::AlteredTarget target;
};

std::vector<Subject<faults::Fault>> ChosenFaults(const Settings& settings);
std::vector<Subject<faults::Variant>> ChosenVariants(const Settings& settings);

// One generated program. It runs the reference at most once, and judges equal answers once.
class Sample {
 public:
  Sample(int64_t index, Trial trial) : index_(index), trial_(std::move(trial)) {}

  int64_t index() const { return index_; }
  const Program& program() const { return *trial_.program; }
  const Trial& trial() const { return trial_; }

  // The reference's answer, which lives as long as the sample.
  absl::StatusOr<const Answer*> Plain();
  absl::StatusOr<Judgement> Judge(const Answer& answer, const Profile& profile);

 private:
  struct Judged {
    Answer answer;
    const Profile* profile;
    Judgement judgement;
  };

  int64_t index_;
  Trial trial_;
  std::optional<Answer> plain_;
  std::vector<Judged> judged_;
};

// Calls `work` with 0 to count - 1 on `jobs` threads, starting them in order. Stops at an error.
absl::Status InParallel(int64_t count, int jobs, absl::FunctionRef<absl::Status(int64_t)> work);

// The same for the first `count` programs of the seed.
absl::Status ForEachSample(const Settings& settings, int64_t count,
                           absl::FunctionRef<absl::Status(Sample&)> visit,
                           const GeneratorOptions& options = {});

// A program as indented text, without its lines' ends if they are long.
std::string Excerpt(const Program& program);

}  // namespace stridewise::bench
