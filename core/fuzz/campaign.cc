#include "core/fuzz/campaign.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/fuzz/slices.h"
#include "core/ops/op.h"
#include "core/program/inputs.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

constexpr int kLargestBatch = 4096;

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
  return CheckOptions(block.options);
}

// The verdict, and the last op that computes. In the shortest slice that fails, that is the first
// op whose result is wrong.
std::string SignatureOf(const Program& program, Verdict verdict) {
  const auto last = std::find_if(program.nodes.rbegin(), program.nodes.rend(),
                                 [](const Node& node) { return !node.aliases; });
  if (last == program.nodes.rend()) return absl::StrCat(Name(verdict), " in views");
  return absl::StrCat(Name(verdict), " in ", last->op->name, " on ",
                      IsFloat(last->operand_dtype) ? "floats" : "integers");
}

// FNV-1a, which is the same on every platform.
std::string IdOf(const std::string& signature) {
  uint32_t hash = 0x811C9DC5U;
  for (const char c : signature) hash = (hash ^ static_cast<uint8_t>(c)) * 0x01000193U;
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad8));
}

class BlockRun {
 public:
  BlockRun(const Block& block, const Profile& profile, Target& target,
           const CampaignObserver& observer, Allocator& allocator, const StopToken& stop)
      : block_(block),
        profile_(profile),
        target_(target),
        observer_(observer),
        allocator_(allocator),
        stop_(stop) {}

  absl::StatusOr<CampaignSummary> Run() {
    const auto start = StopToken::Clock::now();
    while (next_index() < block_.end) {
      RETURN_IF_ERROR(RunBatch(
          std::min<int64_t>(block_.batch_size, (block_.end - next_index() - 1) / block_.step + 1)));
      const std::chrono::duration<double> elapsed = StopToken::Clock::now() - start;
      summary_.seconds = elapsed.count();
      if (observer_.on_progress) RETURN_IF_ERROR(observer_.on_progress(summary_));
      if (block_.duration && elapsed >= *block_.duration) break;
    }
    return summary_;
  }

 private:
  int64_t next_index() const { return block_.begin + (summary_.programs * block_.step); }

  absl::Status RunBatch(int64_t count) {
    std::vector<Program> programs(count);
    for (int64_t i = 0; i < count; ++i) {
      RETURN_IF_ERROR(stop_.Check());
      ASSIGN_OR_RETURN(programs[i], GenerateProgram(block_.seed, next_index() + (i * block_.step),
                                                    block_.options));
    }
    ASSIGN_OR_RETURN(std::vector<Judgement> judgements, Try(programs));
    for (int64_t i = 0; i < count; ++i) {
      const Verdict verdict = judgements[i].verdict;
      summary_.tightness.Add(judgements[i].tightness);
      if (verdict == Verdict::kUnsupported) ++summary_.unsupported;
      if (IsFailure(verdict)) {
        RETURN_IF_ERROR(Report({.index = next_index(),
                                .program = std::move(programs[i]),
                                .judgement = std::move(judgements[i])}));
      }
      ++summary_.programs;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Judgement>> Try(absl::Span<const Program> programs) {
    std::vector<Trial> trials;
    for (const Program& program : programs) {
      ASSIGN_OR_RETURN(BoundInputs inputs,
                       BindInputs(program, {}, {.allocator = &allocator_, .stop = &stop_}));
      trials.push_back({&program, std::move(inputs.buffers)});
    }
    ASSIGN_OR_RETURN(const std::vector<Answer> answers, target_.Run(trials, stop_));
    if (answers.size() != trials.size()) {
      return Invalid("the target gave ", answers.size(), " answers to ", trials.size(),
                     " programs");
    }
    std::vector<Judgement> judgements(trials.size());
    for (size_t i = 0; i < trials.size(); ++i) {
      ASSIGN_OR_RETURN(judgements[i], Judge(trials[i], answers[i], profile_, allocator_, stop_));
    }
    return judgements;
  }

  // Takes the shortest slice that fails in the same way, if there is one.
  absl::Status Shorten(Finding& finding) {
    for (Program& slice : Slices(finding.program)) {
      ASSIGN_OR_RETURN(std::vector<Judgement> judgements, Try({&slice, 1}));
      if (judgements[0].verdict != finding.judgement.verdict) continue;
      finding.program = std::move(slice);
      finding.judgement = std::move(judgements[0]);
      break;
    }
    return absl::OkStatus();
  }

  absl::Status Report(Finding finding) {
    ++summary_.failures;
    RETURN_IF_ERROR(Shorten(finding));
    finding.signature = SignatureOf(finding.program, finding.judgement.verdict);
    if (!signatures_.insert(finding.signature).second) return absl::OkStatus();
    finding.id = IdOf(finding.signature);
    ++summary_.findings;
    return observer_.on_finding ? observer_.on_finding(finding) : absl::OkStatus();
  }

  const Block& block_;
  const Profile& profile_;
  Target& target_;
  const CampaignObserver& observer_;
  Allocator& allocator_;
  const StopToken& stop_;
  CampaignSummary summary_;
  std::set<std::string> signatures_;
};

}  // namespace

absl::StatusOr<CampaignSummary> RunBlock(const Block& block, const Profile& profile, Target& target,
                                         const CampaignObserver& observer, Allocator& allocator,
                                         const StopToken& stop) {
  RETURN_IF_ERROR(CheckBlock(block));
  return BlockRun(block, profile, target, observer, allocator, stop).Run();
}

}  // namespace stridewise
