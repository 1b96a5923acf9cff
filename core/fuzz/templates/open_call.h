// An op's rules, applied to tensors and arguments whose sizes are open.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/fuzz/templates/demands.h"
#include "core/ops/binding.h"
#include "core/ops/param.h"
#include "core/ops/rules.h"

namespace stridewise::templates {

// The scale that every quantized tensor of a sketch has. Its zero point is 0. Those of an instance
// decide no size, and are checked when it is built.
inline constexpr double kSketchedScale = 1;

struct OpenCall {
  BoundCall bound;
  // Takes the place of these integer arguments, for each of which StaysOpen holds.
  std::vector<OpenSizes> open;
  std::optional<Dim> divisor;  // If the op divides by an open integer.
};

// Whether that integer argument may stay open. The others, such as dims and steps, must be numbers.
bool StaysOpen(const Param& param);

// The types of the call's results. Its operands index `types`, to which this may add. Fails if no
// sizes would do, and the ledger fails if these do not.
absl::StatusOr<std::vector<TensorType>> ApplyRules(OpenCall open, std::vector<TensorType>& types,
                                                   Demands& demands);

}  // namespace stridewise::templates
