// Keeps every index affine. Where a view or a concatenation would need a division or a branch,
// these functions say how to refine an axis so that it does not.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/kernel/kernel.h"
#include "core/tensor/layout.h"

namespace stridewise {

// One index for each dimension of a term.
using Coordinates = std::vector<Affine>;

struct Refinement {
  enum class Kind : uint8_t {
    kFactor,  // The axis becomes two nested ones, the inner of size `at`.
    kCut,     // The axis becomes two in sequence, the first of size `at`.
  };
  Kind kind;
  int axis;
  int64_t at;
};

// An answer, a refinement that brings one nearer, or monostate if there is neither.
template <typename T>
using OrRefinement = std::variant<std::monostate, T, Refinement>;

// The index that `layout` gives `coordinates`.
Affine Flatten(const Layout& layout, const Coordinates& coordinates);

// The inverse of Flatten, for a dense layout that `index` stays inside.
OrRefinement<Coordinates> Unflatten(const Layout& dense, const Affine& index,
                                    const std::vector<Axis>& axes);

// The k for which `index` always lies in [ends[k - 1], ends[k]).
OrRefinement<size_t> FindSegment(const Dims& ends, const Affine& index,
                                 const std::vector<Axis>& axes);

}  // namespace stridewise
