// The few ops, dtypes, sizes and habits that one program is made from. Programs that each keep to
// a small subset meet combinations that one fixed mix would almost never give.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/fuzz/generate/generator.h"
#include "core/fuzz/generate/random.h"
#include "core/ops/op.h"

namespace stridewise {

// The ops that the options allow.
class OpMenu {
 public:
  // All ops if `names` is empty. Refuses a name that no op has.
  static absl::StatusOr<OpMenu> Of(const std::vector<std::string>& names);

  // Draws a family, then a name, then an overload, so that having many of either is no advantage.
  const Op* Draw(Random& random) const;
  const Op* DrawView(Random& random) const;  // Any op if views are not allowed.

 private:
  using Overloads = std::vector<const Op*>;
  using Family = std::vector<Overloads>;

  std::array<Family, std::variant_size_v<OpCode>> families_;
  std::vector<size_t> lots_;  // Each family's index, as many times as its weight.
};

enum class ValueClass : uint8_t {
  kWhole,     // Small whole numbers, on which sums and products are exact.
  kReal,      // Ordinary reals.
  kOneSign,   // Reals, all positive or all negative.
  kTies,      // Two or three distinct values.
  kSpecial,   // Whole numbers, with NaN, infinities and -0.0 among them.
  kExtremes,  // Whole numbers, with the limits of the dtype and integers past 2^31 among them.
};

struct Palette {
  int op_count = 1;
  absl::InlinedVector<const Op*, 16> ops;
  absl::InlinedVector<DType, 4> dtypes;
  int max_rank = 0;

  Dims sizes;              // Most dimensions have one of these.
  int64_t long_size = 1;   // And a few have this, which is next to a vector or tile width.
  int64_t least_size = 1;  // 0 if tensors may be empty.
  int64_t max_elements = 1;

  ValueClass values = ValueClass::kWhole;

  // How often, in percent, an operand is one that is already in use, an operand has a dtype of its
  // own, an input is not contiguous, and an op writes into an existing tensor.
  int reuse = 0;
  int mixing = 0;
  int strided = 0;
  int writes = 0;
};

Palette DrawPalette(const GeneratorOptions& options, const OpMenu& menu, Random& random);

}  // namespace stridewise
