#include "core/fuzz/campaign.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/fuzz/minimize/triage.h"
#include "core/program/drawing.h"
#include "core/status/macros.h"
#include "core/status/retry.h"

namespace stridewise {
namespace {

using Clock = StopToken::Clock;

constexpr int kLargestBatch = 4096;
// Past its duration a block goes on minimizing for as long as a few batches take, within limits.
constexpr int kBatchesOfGrace = 4;
constexpr Clock::duration kLeastGrace = std::chrono::seconds(5);
constexpr Clock::duration kMostGrace = std::chrono::seconds(60);

// When steering, a program is drawn up to this many times, from indices that no block reaches. One
// in kUnsteeredOneIn is left alone, so that other bugs in the same ops can still be found.
constexpr uint64_t kSteeredDraws = 4;
constexpr uint64_t kRedrawnIndex = uint64_t{1} << 61U;
constexpr uint64_t kUnsteeredOneIn = 8;

absl::Status CheckBlock(const Block& block) {
  if (block.generator_version != kGeneratorVersion) {
    return absl::FailedPreconditionError(absl::StrCat("generator version ", block.generator_version,
                                                      " was asked for, but this is version ",
                                                      kGeneratorVersion));
  }
  if (block.begin < 0 || block.end < block.begin) {
    return Invalid("the programs from ", block.begin, " to ", block.end, " are not a range");
  }
  if (block.step < 1) return Invalid("the step between programs must be positive");
  if (block.batch_size < 1 || block.batch_size > kLargestBatch) {
    return Invalid("the batch size must be from 1 to ", kLargestBatch, ", not ", block.batch_size);
  }
  if (block.batch_bytes < 0) return Invalid("a batch cannot have ", block.batch_bytes, " bytes");
  if (block.input_sets < 0 || block.input_sets > kMaxInputSets) {
    return Invalid("the number of input sets must be from 1 to ", kMaxInputSets, ", not ",
                   block.input_sets);
  }
  for (const KnownFinding& finding : block.known) {
    if (IsFailure(finding.verdict)) continue;
    return Invalid("the known finding '", finding.id, "' has the verdict ", Name(finding.verdict),
                   ", which is no failure");
  }
  return absl::OkStatus();
}

// Moves all but the smallest of the inputs' contents into the allocator's memory. The generator
// cannot draw them there, since a refusal would change what it generates.
absl::Status MoveContents(Program& program, Allocator& allocator) {
  constexpr int64_t kSmallBytes = 4096;
  for (Input& input : program.inputs) {
    BufferPtr& contents = input.spec.contents;
    if (contents == nullptr || contents->size() <= kSmallBytes) continue;
    ASSIGN_OR_RETURN(BufferPtr moved, allocator.Allocate(contents->size()));
    std::memcpy(moved->data(), contents->data(), contents->size());
    contents = std::move(moved);
  }
  return absl::OkStatus();
}

// Programs that went to the target in one call. Each has `sets` adjacent trials.
struct Batch {
  size_t sets = 1;
  std::vector<ProgramKey> keys;
  std::vector<Program> programs;
  std::vector<Trial> trials;
  std::vector<Judgement> judgements;

  absl::Span<const Judgement> JudgementsOf(size_t program) const {
    return absl::MakeConstSpan(judgements).subspan(program * sets, sets);
  }
};

class BlockRun {
 public:
  BlockRun(const Block& block, std::optional<Generator> generator,
           const minimize::Examiner& examiner, const CampaignObserver& observer)
      : block_(block),
        generator_(std::move(generator)),
        examiner_(examiner),
        observer_(observer),
        triage_(examiner) {
    // A duration of centuries would overflow the clock.
    const auto longest = std::chrono::duration_cast<std::chrono::milliseconds>(
        (Clock::time_point::max() - start_) / 2);
    if (block.duration) end_ = start_ + std::min(*block.duration, longest);
  }

  absl::StatusOr<CampaignSummary> Run() && {
    RETURN_IF_ERROR(triage_.Remember(block_.known));
    const int64_t count =
        block_.begin == block_.end ? 0 : ((block_.end - block_.begin - 1) / block_.step) + 1;
    while (summary_.programs < count) {
      const Clock::time_point begun = Clock::now();
      ASSIGN_OR_RETURN(const Batch batch,
                       RunBatch(std::min<int64_t>(block_.batch_size, count - summary_.programs)));
      if (block_.duration) {
        deadline_ = std::max(end_, Clock::now()) +
                    std::clamp(kBatchesOfGrace * (Clock::now() - begun), kLeastGrace, kMostGrace);
      }
      RETURN_IF_ERROR(Account(batch));
      const std::chrono::duration<double> elapsed = Clock::now() - start_;
      summary_.seconds = elapsed.count();
      if (observer_.on_progress) RETURN_IF_ERROR(observer_.on_progress(summary_));
      if (block_.duration && elapsed >= *block_.duration) break;
    }
    return std::move(summary_);
  }

 private:
  int64_t IndexOf(int64_t number) const { return block_.begin + (number * block_.step); }

  absl::StatusOr<Program> Generate(const ProgramKey& key) const {
    ASSIGN_OR_RETURN(Program program,
                     generator_ ? generator_->Generate(key) : block_.user_template->Generate(key));
    RETURN_IF_ERROR(MoveContents(program, examiner_.allocator));
    return program;
  }

  // Changes `key` if it draws again.
  absl::StatusOr<Program> Draw(ProgramKey& key) const {
    const bool steers =
        block_.avoid_known && RandomBits(key.seed, key.index) % kUnsteeredOneIn != 0;
    for (uint64_t draw = 1;; ++draw, key.index += kRedrawnIndex) {
      RETURN_IF_ERROR(examiner_.stop.Check());
      ASSIGN_OR_RETURN(Program program, Generate(key));
      if (!steers || draw == kSteeredDraws || !triage_.ledger().Attracts(program)) return program;
    }
  }

  absl::StatusOr<Batch> RunBatch(int64_t count) const {
    Batch batch;
    batch.sets = block_.input_sets > 0 ? block_.input_sets : examiner_.profile.input_sets;
    batch.programs.reserve(count);  // Trials point to them.
    for (int64_t i = 0, bytes = 0; i < count && bytes <= block_.batch_bytes; ++i) {
      ProgramKey key{block_.seed, static_cast<uint64_t>(IndexOf(summary_.programs + i))};
      ASSIGN_OR_RETURN(batch.programs.emplace_back(), Draw(key));
      bytes += (BytesOfContents(batch.programs[i]) + BytesOfOutputs(batch.programs[i])) *
               static_cast<int64_t>(batch.sets);
      batch.keys.push_back(key);
      batch.trials.push_back(minimize::TrialOf(batch.programs[i]));
      for (key.input_set = 1; key.input_set < static_cast<int>(batch.sets); ++key.input_set) {
        ASSIGN_OR_RETURN(const Program other, Generate(key));
        batch.trials.push_back({&batch.programs[i], minimize::TrialOf(other).inputs});
      }
    }
    ASSIGN_OR_RETURN(batch.judgements, examiner_.Examine(batch.trials));
    return batch;
  }

  // Adds the programs to the summary in order. Out of time, it ends before a failure that would
  // have to be minimized, unless that is the batch's first.
  absl::Status Account(const Batch& batch) {
    // Of each program that fails, the first trial that does so plainly, or else at all.
    std::vector<size_t> failed;
    for (size_t i = 0; i < batch.trials.size(); ++i) {
      const Judgement& judgement = batch.judgements[i];
      if (!IsFailure(judgement.verdict)) continue;
      if (failed.empty() || failed.back() / batch.sets != i / batch.sets) {
        failed.push_back(i);
      } else if (batch.judgements[failed.back()].is_subtle && !judgement.is_subtle) {
        failed.back() = i;
      }
    }
    std::vector<minimize::Suspect> suspects;
    suspects.reserve(failed.size());
    for (const size_t i : failed) {
      suspects.push_back(
          {minimize::WithContents(batch.trials[i]), minimize::SymptomOf(batch.judgements[i])});
    }
    std::vector<minimize::Suspect*> open;
    open.reserve(suspects.size());
    for (minimize::Suspect& suspect : suspects) open.push_back(&suspect);

    size_t settled = 0;
    for (size_t i = 0; i < batch.programs.size(); ++i) {
      if (settled < failed.size() && failed[settled] / batch.sets == i) {
        if (settled > 0 && !open[settled]->id && Clock::now() >= end_) break;
        RETURN_IF_ERROR(Report(batch, failed[settled], absl::MakeSpan(open).subspan(settled)));
        ++settled;
      }
      const absl::Span<const Judgement> judgements = batch.JudgementsOf(i);
      for (const Judgement& judgement : judgements) summary_.tightness.Add(judgement.tightness);
      if (judgements.front().verdict == Verdict::kUnsupported) {
        ++summary_.unsupported;
      } else {
        summary_.coverage.Add(batch.programs[i]);
      }
      ++summary_.programs;
    }
    return absl::OkStatus();
  }

  absl::Status Report(const Batch& batch, size_t trial,
                      absl::Span<minimize::Suspect* const> suspects) {
    ProgramKey key = batch.keys[trial / batch.sets];
    key.input_set = static_cast<int>(trial % batch.sets);
    minimize::Complaint complaint{.batch = batch.trials,
                                  .position = trial,
                                  .judgement = batch.judgements[trial],
                                  .minimize = block_.minimize,
                                  .keep_instance = block_.keep_template && block_.user_template,
                                  .deadline = deadline_};
    if (block_.user_template) {
      complaint.shrink_instance = [&](FirstFailing first_failing) {
        return block_.user_template->Shrink(key, first_failing);
      };
    }
    minimize::Triage::Outcome outcome = triage_.Settle(suspects, std::move(complaint));
    // The program will run again, and its finding then be minimized to the end.
    if (IsRetryable(outcome.status)) return outcome.status;
    if (outcome.finding) {
      outcome.finding->index = IndexOf(summary_.programs);
      outcome.finding->input_set = key.input_set;
      ++summary_.findings;
      if (observer_.on_finding) outcome.status.Update(observer_.on_finding(*outcome.finding));
    }
    ++summary_.failures;
    ++summary_.hits[outcome.id];
    return outcome.status;
  }

  const Block& block_;
  const std::optional<Generator> generator_;  // Unless there is a template.
  const minimize::Examiner& examiner_;
  const CampaignObserver& observer_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point end_ = Clock::time_point::max();
  Clock::time_point deadline_ = Clock::time_point::max();  // Of minimizing.
  minimize::Triage triage_;
  CampaignSummary summary_;
};

}  // namespace

GeneratorOptions UnderProfile(GeneratorOptions options, const Profile& profile) {
  options.support = profile.support;
  options.large_percent = profile.large_percent;
  options.chain_percent = profile.chain_percent;
  return options;
}

absl::StatusOr<CampaignSummary> RunBlock(const Block& block, const Profile& profile, Target& target,
                                         const CampaignObserver& observer, Allocator& allocator,
                                         const StopToken& stop) {
  RETURN_IF_ERROR(CheckBlock(block));
  std::optional<Generator> generator;
  if (!block.user_template) {
    ASSIGN_OR_RETURN(generator, Generator::Make(UnderProfile(block.options, profile)));
  }
  const minimize::Examiner examiner{target, profile, allocator, stop};
  return BlockRun(block, std::move(generator), examiner, observer).Run();
}

}  // namespace stridewise
