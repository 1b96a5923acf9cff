// Indices that are affine in a kernel's axes.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"

namespace stridewise {

// constant + sum(stride * axis).
struct Affine {
  struct Step {
    int axis;
    int64_t stride;

    friend bool operator==(const Step&, const Step&) = default;
  };

  int64_t constant = 0;
  absl::InlinedVector<Step, 3> steps;  // By increasing axis; no stride is 0.

  static Affine Of(int axis) { return {0, {{axis, 1}}}; }

  int64_t StrideAlong(int axis) const;
  void AddStep(int axis, int64_t stride);
  // *this += other * factor.
  void Add(const Affine& other, int64_t factor);
  void Substitute(int axis, const Affine& replacement);

  friend bool operator==(const Affine&, const Affine&) = default;
};

}  // namespace stridewise
