// A program whose sizes, strides, writes and values are still open.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/dims/solver.h"
#include "core/ops/call.h"
#include "core/ops/rules.h"

namespace stridewise {

// What an operand must hold for its op to have one right answer.
struct Need {
  enum class Kind : uint8_t {
    kNothing,
    kCastable,         // Floats that every integer dtype can hold.
    kDivisor,          // Integers other than 0 and -1, in whichever dtype they are cast to.
    kIndices,          // From 0 up to `bound`.
    kDistinctIndices,  // And no two alike along `axis`.
  };
  Kind kind = Kind::kNothing;
  Dim bound;
  int axis = 0;
};

// What values suit the ops that they flow into. Ignoring this costs sharpness, never validity.
struct Taste {
  bool positive = false;
  bool small = false;
  bool exact = false;  // Whole numbers, whose sums and products do not round.

  void Add(const Taste& other) {
    positive = positive || other.positive;
    small = small || other.small;
    exact = exact || other.exact;
  }
};

struct TemplateInput {
  ValueId value{};
  Need need;  // If there is one, the input has a single reader and is never written.
  Taste taste;
};

struct TemplateNode {
  // An operand that is computed, so that its need takes a clamp or the like.
  struct Guard {
    size_t param = 0;
    Need need;
  };

  Call call;
  absl::InlinedVector<OpenSizes, 1> open;
  ValueIds results;
  absl::InlinedVector<Guard, 1> guards;
  bool in_place = false;  // A wish, which holds if the layouts allow it.
};

// Each solution of `solver` gives shapes that pass the shape rule of every node.
struct Template {
  Solver solver;
  std::vector<TensorType> types;  // By ValueId.
  std::vector<TemplateInput> inputs;
  std::vector<TemplateNode> nodes;  // In the order in which they run.
  ValueIds outputs;

  const TensorType& operator[](ValueId id) const { return types[static_cast<size_t>(id)]; }
};

}  // namespace stridewise
