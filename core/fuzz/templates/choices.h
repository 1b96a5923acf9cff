// The choices that make one instance of a template.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "core/dims/solver.h"
#include "core/fuzz/generate/random.h"
#include "core/program/text/source.h"

namespace stridewise::templates {

// Where a choice is made. A template has no loops, so this means the same in every evaluation.
struct Site {
  enum class Kind : uint8_t {
    kOneOf,        // The position of an alternative.
    kCondition,    // 1 if a condition on sizes holds.
    kSpecialCase,  // 1 if a size is the 1 that broadcasts, or a value on which an op branches.
    kPin,          // The value of a size that is needed as a number, by `range` say.
    kDim,          // The value of a dim.
    kStrides,      // 0 for a contiguous input, else what its layout is drawn from.
  };

  text::Position position = 0;
  Kind kind = Kind::kOneOf;
  int ordinal = 0;  // Among those of this kind and position.

  friend auto operator<=>(const Site&, const Site&) = default;
};

using Choices = std::map<Site, int64_t>;

// Gives out the sites of one evaluation.
class Sites {
 public:
  Site Next(text::Position position, Site::Kind kind) {
    return {position, kind, counts_[{position, kind}]++};
  }

 private:
  std::map<std::pair<text::Position, Site::Kind>, int> counts_;
};

// A choice that steers evaluation, and so comes before the dims have values.
struct Decision {
  Site site;
  Range range;
  int64_t value = 0;
};

Choices ToChoices(const std::vector<Decision>& decisions);

// Makes decisions: as wished, or else at random, or without a `random` the lowest.
struct Chooser {
  Choices wishes;
  Random* random = nullptr;
  int special_percent = 0;
  std::set<Site> doubted;  // Special cases that have an even chance, as passing them over failed.

  int64_t Decide(const Site& site, Range range) const;
};

// A size that is likely to trip a kernel: an end of the range, a small one, or one next to a
// vector or tile width. Sizes far above the range's low end are rare.
int64_t DrawSize(Range range, Random& random);

}  // namespace stridewise::templates
