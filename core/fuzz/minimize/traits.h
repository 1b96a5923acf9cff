// How a program differs from the plainest one with the same ops. What is left of that after
// minimizing is what the failure needs.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/fuzz/minimize/values.h"
#include "core/program/program.h"

namespace stridewise::minimize {

enum class Trait : uint8_t {
  kInPlace,
  kOut,
  kSharedStorage,
  kOffset,
  kPermuted,
  kGapped,
  kBroadcast,
  kOverlapping,
  kUnitStrides,  // Unusual strides along dimensions of one element.
  kEmpty,
  kZeroDim,
  kHighRank,
  kNegativeDim,
  kNumberOperand,
  kZeroPoint,
};

// Whether the trait is about an input's strides.
bool IsOfStrides(Trait trait);

struct Traits {
  std::set<DType> dtypes;  // Of the inputs that carry data, or else of the outputs.
  std::set<Trait> marks;
  std::set<NumberClass> values;     // The unusual ones, among elements and arguments.
  std::set<std::string> arguments;  // The optional ones that are given: "keepdim=", "dtype=f16".
  // One of a few round numbers that the largest tensor reaches, or 0 if all are small.
  int64_t least_elements = 0;

  // Whether there is none but the dtypes.
  bool IsPlain() const;
  // Whether there are all those of `other`, the dtypes aside.
  bool Includes(const Traits& other) const;
  friend bool operator==(const Traits&, const Traits&) = default;
};

// Every input of `program` has `contents` or a `base`.
Traits TraitsOf(const Program& program);

// How Traits::arguments spells argument `param`, or empty if that does not count as a trait.
std::string ArgumentTrait(const Call& call, size_t param);

// "f16", "in place", "a gapped input", "NaN" and so on.
std::vector<std::string> Describe(const Traits& traits);

}  // namespace stridewise::minimize
