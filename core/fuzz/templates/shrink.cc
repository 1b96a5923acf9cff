#include "core/fuzz/templates/shrink.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/fuzz/templates/sizes.h"
#include "core/fuzz/templates/values.h"
#include "core/status/macros.h"

namespace stridewise::templates {
namespace {

// Of one call of FirstFailing.
constexpr size_t kBatchPrograms = 32;
constexpr int64_t kBatchElements = 2'000'000;
// Of one shrinking.
constexpr int kMaxBatches = 150;
constexpr int64_t kMaxMoves = 20'000;

constexpr int64_t kMaxAlternativesTried = 16;
constexpr int kOtherLayoutsTried = 6;

// Elements, then the positions of alternatives, the dims, and how hard the layouts are.
using Cost = std::array<int64_t, 4>;

Cost CostOf(const Instance& instance) {
  Cost cost{};
  for (const Value& value : instance.program.values) cost[0] += ElementCount(value.layout.shape);
  for (const auto& [site, value] : instance.choices) {
    if (site.kind == Site::Kind::kOneOf) cost[1] += value;
    if (site.kind == Site::Kind::kDim) cost[2] += std::abs(value);
  }
  for (const Input& input : instance.program.inputs) {
    const Layout& layout = input.spec.layout;
    cost[3] += (4 * static_cast<int64_t>(KindOf(layout))) + (layout.offset != 0 ? 1 : 0) +
               (layout != ContiguousLayout(layout.shape) ? 1 : 0);
  }
  return cost;
}

// Taking off a power of two keeps the tail that a vector loop leaves, and closes in on a threshold.
std::set<int64_t> SmallerValues(int64_t value) {
  const int64_t size = std::abs(value);
  std::set<int64_t> sizes = {0, 1, 2, 3, size / 2};
  for (int64_t power = 1; power <= size; power *= 2) {
    sizes.insert({size - power, power, power + 1, power + (size % power)});
  }
  std::set<int64_t> values;
  for (const int64_t smaller : sizes) {
    if (smaller < size) values.insert(value < 0 ? -smaller : smaller);
  }
  return values;
}

std::set<int64_t> OtherValues(const Site& site, int64_t value) {
  std::set<int64_t> values = {0};
  Random random(0);
  switch (site.kind) {
    case Site::Kind::kDim:
    case Site::Kind::kPin:
      return SmallerValues(value);
    case Site::Kind::kOneOf:
      for (int64_t i = 1; i < kMaxAlternativesTried; ++i) values.insert(i);
      break;
    case Site::Kind::kCondition:
    case Site::Kind::kSpecialCase:
      values.insert(1);
      break;
    case Site::Kind::kStrides:
      for (int i = 0; value != 0 && i < kOtherLayoutsTried; ++i) {
        values.insert(DrawStridesChoice(false, random));
      }
      break;
  }
  values.erase(value);
  return values;
}

// Each move is some choices to make anew.
std::set<Choices> MovesFrom(const Choices& choices) {
  std::set<Choices> moves;
  std::map<Site::Kind, Choices> cleared;
  Choices halved;
  for (const auto& [site, value] : choices) {
    cleared[site.kind][site] = 0;
    if (site.kind == Site::Kind::kDim) halved[site] = value / 2;
    for (const int64_t other : OtherValues(site, value)) {
      moves.insert({{site, other}});
      if (site.kind != Site::Kind::kDim && site.kind != Site::Kind::kOneOf) continue;
      // Sizes and dtypes that are alike may have to stay so.
      Choices together;
      for (const auto& [peer, own] : choices) {
        if (peer.kind == site.kind && own == value) together[peer] = other;
      }
      moves.insert(std::move(together));
    }
  }
  for (auto& [kind, move] : cleared) moves.insert(std::move(move));
  moves.insert(std::move(halved));
  return moves;
}

class Shrinker {
 public:
  Shrinker(const Script& script, Instance failing, FirstFailing first_failing)
      : script_(script), best_(std::move(failing)), first_failing_(first_failing) {}

  absl::StatusOr<Program> Run() && {
    for (bool improved = true; improved;) {
      ASSIGN_OR_RETURN(improved, TryInOrder(Candidates()));
    }
    return std::move(best_.program);
  }

 private:
  // The instances one move away that cost less, the least first.
  std::vector<Instance> Candidates() {
    const Cost limit = CostOf(best_);
    std::set<Choices> seen = {best_.choices};
    std::multimap<Cost, Instance> by_cost;
    for (const Choices& move : MovesFrom(best_.choices)) {
      if (++moves_ > kMaxMoves) break;
      std::optional<Choices> choices = Apply(move, true);
      if (!choices) choices = Apply(move, false);
      if (!choices || !seen.insert(*choices).second) continue;
      absl::StatusOr<Instance> instance = BuildInstance(script_, *choices, [] { return 0; });
      if (!instance.ok()) continue;
      if (const Cost cost = CostOf(*instance); cost < limit) {
        by_cost.emplace(cost, *std::move(instance));
      }
    }
    std::vector<Instance> candidates;
    candidates.reserve(by_cost.size());
    for (auto& [cost, instance] : by_cost) candidates.push_back(std::move(instance));
    return candidates;
  }

  // The choices nearest to those of the best instance that make the move. The branches that its
  // sizes took may not suit the new ones, so they are not always kept.
  std::optional<Choices> Apply(const Choices& move, bool keep_branches) const {
    Choices wishes = move;
    for (const auto& [site, value] : best_.choices) {
      const bool is_branch = site.kind > Site::Kind::kOneOf && site.kind < Site::Kind::kDim;
      if (keep_branches || !is_branch) wishes.emplace(site, value);
    }
    Sketch sketch(script_, {wishes});
    if (sketch.end() != Sketch::End::kComplete || !ApproachSizes(sketch, wishes, move)) {
      return std::nullopt;
    }
    Choices choices = sketch.Solution();
    for (const auto& [site, value] : wishes) {
      if (site.kind == Site::Kind::kStrides) choices.emplace(site, value);
    }
    return choices;
  }

  // Tells whether one of them failed, and so became the best.
  absl::StatusOr<bool> TryInOrder(const std::vector<Instance>& candidates) {
    for (auto next = candidates.begin(); next != candidates.end() && batches_ < kMaxBatches;) {
      std::vector<Program> programs;
      std::vector<const Instance*> sources;
      int64_t elements = 0;
      for (; next != candidates.end() && programs.size() + 2 <= kBatchPrograms &&
             elements < kBatchElements;
           ++next) {
        for (const Crop crop : {Crop::kFromStart, Crop::kFromEnd}) {
          if (crop == Crop::kFromEnd && !IsCropped(next->program)) break;
          RETURN_IF_ERROR(CarryInputs(programs.emplace_back(next->program), best_.program, crop));
          sources.push_back(&*next);
          elements += CostOf(*next)[0];
        }
      }
      ++batches_;
      ASSIGN_OR_RETURN(const std::optional<size_t> failing, first_failing_(programs));
      if (!failing) continue;
      best_ = {sources[*failing]->choices, std::move(programs[*failing])};
      return true;
    }
    return false;
  }

  bool IsCropped(const Program& program) const {
    return !absl::c_equal(program.inputs, best_.program.inputs, [](const Input& a, const Input& b) {
      return a.spec.layout.shape == b.spec.layout.shape;
    });
  }

  const Script& script_;
  Instance best_;
  FirstFailing first_failing_;
  int batches_ = 0;
  int64_t moves_ = 0;
};

}  // namespace

absl::StatusOr<Program> ShrinkInstance(const Script& script, Instance failing,
                                       FirstFailing first_failing) {
  return Shrinker(script, std::move(failing), first_failing).Run();
}

}  // namespace stridewise::templates
