// The few ops, dtypes, sizes and habits that one program is made from. Programs that each keep to
// a small subset meet combinations that one fixed mix would almost never give.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/fuzz/generate/contents.h"
#include "core/fuzz/generate/menu.h"
#include "core/fuzz/generate/random.h"

namespace stridewise {

// A write that an implementation which reorders or elides ops is apt to get wrong.
enum class Hazard : uint8_t {
  kLateWrite,      // To a tensor that has been read.
  kPartialWrite,   // Through a new view of such a tensor.
  kRetypedWrite,   // Through a view of it as another dtype.
  kReadThenWrite,  // A new view of it is read, and then another is written.
  kDisjointShift,  // One slice of a tensor is written from another.
  kShift,          // The same, for slices that overlap, through a clone.
  kSelfCopy,       // A tensor is written from a rearranged copy of itself.
};

struct Palette {
  // The program has `op_count` ops. The hazard and the no-ops take some, and the rest are grown.
  int op_count = 1;
  int grown_ops = 1;
  std::optional<Hazard> hazard;
  int no_ops = 0;
  int idioms = 0;  // How many are tried among the grown ops.

  absl::InlinedVector<const Offer*, 12> ops;
  DTypeBits dtypes;
  int rank = 0;    // Of most outputs.
  RankBits ranks;  // Of every tensor.

  Dims sizes;       // Most dimensions have one of these.
  Dims long_sizes;  // And a dimension each has these, which are next to a vector or tile width.
  Range size_range;
  int64_t max_elements = 1;
  // Of all tensors. Judging a few large programs would else take longer than all the others.
  int64_t max_total_elements = kMaxElements;

  ValueClass values = ValueClass::kWhole;

  // How often, in percent, an operand is one that is already in use, a call mixes dtypes, a value
  // is a constant, an input is not contiguous, and an op writes into an existing tensor.
  int reuse = 0;
  int mixing = 0;
  int constants = 0;
  int strided = 0;
  int writes = 0;
  bool like_layouts = false;   // Strided inputs of one rank are strided in one way.
  bool shares_inputs = false;  // Inputs of one dtype are views of one storage.
};

// Without `extras`, every op is grown.
Palette DrawPalette(const Menu& menu, bool extras, Random& random);

// What every step in the making of one program works from.
struct Setting {
  const Menu& menu;
  const Palette& palette;
  Random& random;
};

}  // namespace stridewise
