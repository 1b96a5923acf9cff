#include "core/fuzz/templates/explorer.h"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "core/fuzz/templates/sizes.h"
#include "core/status/macros.h"

namespace stridewise::templates {
namespace {

constexpr int kFailuresBeforeRestart = 48;
constexpr int kStridesAttempts = 8;
constexpr int64_t kStepsPerByte = 8;  // What building an instance takes, by the length of its text.
constexpr int kAttemptsPerAlternative = 12;
constexpr int64_t kStepsPerChoice = 10;  // What copying one takes.
// A one_of with more has them from a sequence, and so has no typo in any one.
constexpr int64_t kMaxAlternativesRead = 256;

}  // namespace

// Most instances broadcast nothing that they need not, or many of their sizes would be 1.
Climber::Climber(Random& random, Choices fixed)
    : random_(random), fixed_(std::move(fixed)), special_percent_(random.Percent(20) ? 30 : 0) {}

Chooser Climber::Propose() {
  Chooser chooser{ToChoices(best_), &random_, special_percent_};
  const auto forget = [&](const Decision& decision) {
    chooser.wishes.erase(decision.site);
    if (lacks_sizes_ && failures_ > 0) chooser.doubted.insert(decision.site);
  };
  if (!best_.empty()) {
    forget(random_.Percent(65) ? best_.back() : random_.Pick(best_));
    for (const Decision& decision : best_) {
      if (random_.Below(2 * best_.size()) == 0) forget(decision);
    }
  }
  for (const auto& [site, value] : fixed_) chooser.wishes[site] = value;
  return chooser;
}

void Climber::Failed(const Sketch& sketch, bool solved) {
  const bool complete = sketch.end() == Sketch::End::kComplete;
  const int64_t reach = complete ? int64_t{UINT32_MAX} + (solved ? 1 : 0) : sketch.reach();
  failures_ = reach > best_reach_ ? 0 : failures_ + 1;
  if (failures_ == kFailuresBeforeRestart) {
    best_.clear();
    best_reach_ = -1;
  } else if (reach >= best_reach_) {
    best_ = sketch.decisions();
    best_reach_ = reach;
    lacks_sizes_ = complete ? !solved : sketch.end() == Sketch::End::kConflict;
  }
}

std::optional<Instance> Explorer::Find(int attempts, const Choices& fixed) {
  Climber climber(random_, fixed);
  for (int attempt = 0; attempt < attempts && effort_ > 0; ++attempt) {
    Sketch sketch(script_, climber.Propose());
    mistake_.Update(sketch.mistake());
    const bool solved = sketch.end() == Sketch::End::kComplete &&
                        DrawSizes(sketch, script_.options, random_, effort_);
    effort_ -= sketch.cost();
    if (solved) {
      if (std::optional<Instance> instance = Build(sketch.Solution())) return instance;
    }
    if (sketch.decisions().empty() && sketch.end() != Sketch::End::kComplete) break;
    climber.Failed(sketch, solved);
  }
  return std::nullopt;
}

// Each attempt asks less of the ops than the last, and the last has only contiguous inputs.
std::optional<Instance> Explorer::Build(const Choices& solution) {
  const int strided_percent = random_.OneOf({50, 80, 100, 100});
  for (int attempt = 0; attempt < kStridesAttempts; ++attempt) {
    const int percent = attempt < kStridesAttempts / 2 ? strided_percent : 50;
    bool has_strides = false;
    const auto new_strides = [&]() -> int64_t {
      has_strides = true;
      if (attempt == kStridesAttempts - 1 || !random_.Percent(percent)) return 0;
      return DrawStridesChoice(attempt < 2, random_);
    };
    absl::StatusOr<Instance> instance = BuildInstance(script_, solution, new_strides);
    if (instance.ok()) return *std::move(instance);
    refusal_ = instance.status();
    effort_ -= kStepsPerByte * std::ssize(script_.source.text());
    if (!has_strides) break;
  }
  return std::nullopt;
}

absl::Status Explorer::Proofread(const StopToken& stop) {
  std::set<Site> seen;
  std::deque<Choices> unread = {Choices()};  // Each leads to an alternative, and takes it.
  for (; !unread.empty() && effort_ > 0; unread.pop_front()) {
    Climber climber(random_, unread.front());
    for (int attempt = 0; attempt < kAttemptsPerAlternative && effort_ > 0; ++attempt) {
      RETURN_IF_ERROR(stop.Check());
      Sketch sketch(script_, climber.Propose());
      RETURN_IF_ERROR(sketch.mistake());
      effort_ -= sketch.cost();
      Choices path;
      for (const auto& [site, range, value] : sketch.decisions()) {
        const bool branches =
            site.kind == Site::Kind::kOneOf || site.kind == Site::Kind::kCondition;
        const bool is_new = branches && seen.insert(site).second;
        for (int64_t other = 0; is_new && other <= std::min(range.high, kMaxAlternativesRead);
             ++other) {
          if (other == value || effort_ <= 0) continue;
          effort_ -= kStepsPerChoice * std::ssize(path);
          unread.emplace_back(path).emplace(site, other);
        }
        path[site] = value;
      }
      if (sketch.end() == Sketch::End::kComplete || sketch.decisions().empty()) break;
      climber.Failed(sketch);
    }
  }
  return absl::OkStatus();
}

}  // namespace stridewise::templates
