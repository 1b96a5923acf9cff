// Finds the left side of a rewrite in a program.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "core/program/program.h"

namespace stridewise {

// The first values of each side. Those from kFirstNumberVariable on stand for numbers alone, and
// the last for a bool tensor.
inline constexpr auto kRewriteVariables = std::to_array({"a", "b", "c", "d", "k1", "k2", "m"});
inline constexpr size_t kFirstNumberVariable = 4;
inline constexpr size_t kMaskVariable = kRewriteVariables.size() - 1;

inline bool IsRewriteVariable(ValueId id) {
  return static_cast<size_t>(id) < kRewriteVariables.size();
}

struct RewriteSite {
  // Elements that are stored in one layout, which fills its storage, and read in another.
  struct Hop {
    Layout from;
    Layout to;
  };

  // An argument of the node at `reader`, as it is when that node runs.
  struct Reading {
    Arg arg;
    size_t reader = 0;
    // What that node's result goes through on its way to the root, from the root inward.
    std::vector<Hop> hops;
  };

  size_t root = 0;  // The node whose result the right side replaces.
  std::array<std::optional<Reading>, kRewriteVariables.size()> variables;
  Dims summed;  // The dims of its operand that a sum on the left side, or sums of sums, take away.
};

std::optional<RewriteSite> MatchRewrite(const Program& left, const Program& program, size_t root);

}  // namespace stridewise
