// One block of a campaign: generate programs, run them on a target, judge, and report.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/fuzz/coverage.h"
#include "core/fuzz/finding.h"
#include "core/fuzz/generate/generator.h"
#include "core/fuzz/profile/profile.h"
#include "core/fuzz/target.h"
#include "core/fuzz/templates/user_template.h"
#include "core/fuzz/tightness.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"

namespace stridewise {

// A block's findings depend on nothing but this and the target's answers.
struct Block {
  int64_t generator_version = kGeneratorVersion;  // Another is refused: FAILED_PRECONDITION.
  uint64_t seed = 0;
  // The programs begin, begin + step and so on, below end.
  int64_t begin = 0;
  int64_t end = 0;
  int64_t step = 1;
  GeneratorOptions options;  // See UnderProfile.
  // Ends the block early, without an error, after the batch in which this much time has passed. A
  // failure that is being minimized then gets a few seconds more, and is reported as it stands.
  std::optional<std::chrono::milliseconds> duration;
  int batch_size = 32;  // The most generated programs that the target gets at once.
  // A batch takes no more programs once its inputs and outputs are past this.
  int64_t batch_bytes = int64_t{64} << 20U;

  std::optional<UserTemplate> user_template;  // If set, the programs are its instances.
  // Whether the target gets nothing but instances of the template, so that findings are some too.
  bool keep_template = false;
  // Failures that these explain are counted, not reported.
  std::vector<KnownFinding> known;
  // Whether most programs that would run into a finding again are drawn anew.
  bool avoid_known = false;
  // On how many sets of values each program runs; 0 takes the profile's. The target gets them as
  // adjacent trials that point to one program.
  int input_sets = 0;
  // If not, a finding's program is the one that failed, and only its ops tell findings apart.
  bool minimize = true;
};

// Describes the block's first `programs` programs. Their findings have all been delivered.
struct CampaignSummary {
  int64_t programs = 0;  // The next index is Block::begin + programs * Block::step.
  int64_t unsupported = 0;
  int64_t failures = 0;  // Programs that failed.
  int64_t findings = 0;  // Distinct failures that were not known.
  Tightness tightness;
  double seconds = 0;
  Coverage coverage;                    // Of the programs that the target did not decline.
  std::map<std::string, int64_t> hits;  // The failures, by the id of a new or a known finding.
};

// Both are optional, and are called on the campaign's thread. An error ends the block with it.
struct CampaignObserver {
  std::function<absl::Status(const CampaignSummary&)> on_progress;  // After each batch.
  std::function<absl::Status(const Finding&)> on_finding;
};

// `options`, with those that a profile sets taken from `profile`.
GeneratorOptions UnderProfile(GeneratorOptions options, const Profile& profile);

// Refuses a block that makes no sense. Otherwise fails only as `target`, `observer`, `stop` or
// `allocator` (for the oracle's intervals) do. A failure that was being minimized then is delivered
// as it stands, though no summary counts it, unless the error is retryable.
absl::StatusOr<CampaignSummary> RunBlock(const Block& block, const Profile& profile, Target& target,
                                         const CampaignObserver& observer = {},
                                         Allocator& allocator = DefaultAllocator(),
                                         const StopToken& stop = StopToken::Never());

}  // namespace stridewise
