#include "core/fuzz/templates/sizes.h"

#include <algorithm>
#include <vector>

#include "core/fuzz/templates/search.h"

namespace stridewise::templates {
namespace {

constexpr int kSizeDraws = 4;
constexpr int64_t kFirstDrawEffort = 8'000;
constexpr int64_t kApproachEffort = 100'000;
// A dim whose value makes some load k times this is given that value 1 / k as often.
constexpr int64_t kOrdinaryLoad = 200'000;

// How large an instance may grow: to `elements`, or to `factor` times its least size.
struct Allowance {
  int64_t elements = 0;
  int64_t factor = 0;
};

Allowance DrawAllowance(Random& random) {
  const int64_t lot = random.Between(0, 999);
  if (lot < 250) return {256, 2};
  if (lot < 780) return {4'096, 4};
  if (lot < 950) return {40'000, 8};
  if (lot < 997) return {kOrdinaryLoad, 16};
  return {kMaxInstanceElements, 16};
}

class SizeDrawer {
 public:
  SizeDrawer(Sketch& sketch, const GeneratorOptions& options, Random& random)
      : sketch_(sketch), solver_(sketch.ledger().solver()), options_(options), random_(random) {
    for (const int64_t i : random.Permutation(std::ssize(sketch.dims()))) {
      dims_.push_back(sketch.dims()[i]);
      order_.push_back(dims_.back().units);
    }
    order_.insert(order_.end(), sketch.ledger().free().begin(), sketch.ledger().free().end());
  }

  bool Draw(Allowance allowance, int64_t& effort) {
    const auto aim = [&](size_t place, Range range) { return Aim(place, range); };
    const Solver::Checkpoint before = solver_.Save();
    const int64_t least = GreatestLoad();
    const absl::Span<const Dim> featured = absl::MakeConstSpan(order_).subspan(0, 1);
    if (SearchSizes(solver_, featured, aim, effort) != Outcome::kFound) return false;
    if (random_.Between(0, GreatestLoad()) > std::max(kOrdinaryLoad, least))
      solver_.Restore(before);
    for (const Dim load : sketch_.loads()) Confine(load, allowance, effort);
    if (SearchSizes(solver_, order_, aim, effort) == Outcome::kFound) return true;
    solver_.Restore(before);
    return false;
  }

 private:
  int64_t GreatestLoad() const {
    int64_t greatest = 0;
    for (const Dim load : sketch_.loads()) greatest = std::max(greatest, solver_.RangeOf(load).low);
    return greatest;
  }

  // Only as far as the template lets it be.
  void Confine(Dim load, Allowance allowance, int64_t& effort) {
    const int64_t least = std::min(solver_.RangeOf(load).low, Ledger::kMaxFree);
    const int64_t grown = std::min(least * allowance.factor, std::max(kOrdinaryLoad, least * 2));
    const Solver::Checkpoint before = solver_.Save();
    if (effort <= 0 || solver_.AtMost(load, std::max(allowance.elements, grown))) return;
    effort -= static_cast<int64_t>(solver_.Save().changes - before.changes);
    solver_.Restore(before);
  }

  int64_t Aim(size_t place, Range range) {
    if (place >= dims_.size()) return std::clamp<int64_t>(1, range.low, range.high);
    const int64_t multiple = dims_[place].multiple;
    if (const std::optional<int64_t> size = WeightedSize(range, multiple)) return *size;
    if (place > 0 && random_.Percent(12)) {
      const Sketch::OpenDim& earlier = dims_[random_.Below(place)];
      const int64_t same = solver_.RangeOf(earlier.units).low * earlier.multiple / multiple;
      if (same >= range.low && same <= range.high) return same;
    }
    return DrawSize(range, random_);
  }

  // In units, by the options' weights for the sizes in range.
  std::optional<int64_t> WeightedSize(Range range, int64_t multiple) {
    std::optional<int64_t> picked;
    double total = 0;
    for (const auto& [size, weight] : options_.size_weights) {
      const int64_t units = size / multiple;
      if (size % multiple != 0 || units < range.low || units > range.high) continue;
      total += weight;
      if (random_.Uniform(0, total) < weight) picked = units;
    }
    return picked;
  }

  Sketch& sketch_;
  Solver& solver_;
  const GeneratorOptions& options_;
  Random& random_;
  std::vector<Sketch::OpenDim> dims_;
  std::vector<Dim> order_;  // The units of `dims_`, then all else that is free.
};

}  // namespace

bool DrawSizes(Sketch& sketch, const GeneratorOptions& options, Random& random, int64_t& effort) {
  Allowance allowance = DrawAllowance(random);
  int64_t allowed = kFirstDrawEffort + (64 * std::ssize(sketch.ledger().definitions()));
  for (int draw = 0; draw < kSizeDraws && effort > 0; ++draw) {
    int64_t left = allowed;
    const bool found = SizeDrawer(sketch, options, random).Draw(allowance, left);
    effort -= allowed - left;
    if (found) return true;
    allowance = {allowance.elements * 16, allowance.factor * 4};
    allowed *= 3;
  }
  return false;
}

bool ApproachSizes(Sketch& sketch, const Choices& wishes, const Choices& first) {
  std::vector<Sketch::OpenDim> dims;
  for (const bool is_first : {true, false}) {
    for (const Sketch::OpenDim& dim : sketch.dims()) {
      if (first.contains(dim.site) == is_first) dims.push_back(dim);
    }
  }
  std::vector<Dim> order;
  order.reserve(dims.size());
  for (const Sketch::OpenDim& dim : dims) order.push_back(dim.units);
  order.insert(order.end(), sketch.ledger().free().begin(), sketch.ledger().free().end());
  const auto aim = [&](size_t place, Range /*range*/) -> int64_t {
    const auto wish = place < dims.size() ? wishes.find(dims[place].site) : wishes.end();
    return wish == wishes.end() ? 0 : wish->second / dims[place].multiple;
  };
  int64_t effort = kApproachEffort;
  return SearchSizes(sketch.ledger().solver(), order, aim, effort) == Outcome::kFound;
}

}  // namespace stridewise::templates
