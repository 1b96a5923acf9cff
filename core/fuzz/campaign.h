// One block of a campaign: generate programs, run them on a target, judge, and report.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/fuzz/generate/generator.h"
#include "core/fuzz/judge.h"
#include "core/fuzz/profile/profile.h"
#include "core/fuzz/target.h"
#include "core/fuzz/tightness.h"
#include "core/program/program.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"

namespace stridewise {

// A block's findings depend on nothing but this and the target's answers.
struct Block {
  int64_t generator_version = kGeneratorVersion;  // Another is refused: FAILED_PRECONDITION.
  uint64_t seed = 0;
  // The programs begin <= index < end.
  int64_t begin = 0;
  int64_t end = 0;
  GeneratorOptions options;
  // Ends the block early, without an error, after the batch in which this much time has passed.
  std::optional<std::chrono::milliseconds> duration;
  int batch_size = 32;  // The most programs that the target gets at once.
};

// A distinct failure.
struct Finding {
  std::string id;         // Eight hex digits, which follow from the signature alone.
  std::string signature;  // Failures with equal signatures are reported once.
  int64_t index = 0;      // Of the generated program that failed.
  // That program, or a part of it that fails in the same way. Its inputs have their contents.
  Program program;
  Judgement judgement;  // Of `program`.
};

struct CampaignSummary {
  int64_t programs = 0;  // Those judged so far; the next index is Block::begin + programs.
  int64_t unsupported = 0;
  int64_t failures = 0;  // Programs that failed.
  int64_t findings = 0;  // Distinct failures.
  Tightness tightness;
  double seconds = 0;
};

// Both are optional, and are called on the campaign's thread. An error ends the block with it.
struct CampaignObserver {
  std::function<absl::Status(const CampaignSummary&)> on_progress;  // After each batch.
  std::function<absl::Status(const Finding&)> on_finding;
};

// Refuses a block that makes no sense. Otherwise fails only as `target`, `observer`, `stop` or
// `allocator` (for the oracle's intervals) do.
absl::StatusOr<CampaignSummary> RunBlock(const Block& block, const Profile& profile, Target& target,
                                         const CampaignObserver& observer = {},
                                         Allocator& allocator = DefaultAllocator(),
                                         const StopToken& stop = StopToken::Never());

}  // namespace stridewise
