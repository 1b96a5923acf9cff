// Strides for generated inputs, and which layouts a generated program may depend on.
#pragma once

#include <cstddef>

#include "absl/container/inlined_vector.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/profile/support.h"
#include "core/program/program.h"
#include "core/tensor/layout.h"

namespace stridewise {

// Any mix of permuted, gapped, offset, and odd strides on size-1 dimensions; if `may_overlap`,
// also broadcast and overlapping. The storage is at most a few times the elements.
Layout DrawStridedLayout(const Dims& shape, bool may_overlap, Random& random);
// The same, of one of these kinds; or contiguous, if such a layout is hard to come by.
Layout DrawInputLayout(const Dims& shape, bool may_overlap, EnumSet<LayoutKind> kinds,
                       Random& random);

// Whether the layout of the op's operand decides its validity, its values or whether it aliases.
bool DependsOnLayout(const Op& op);

// Tracks the storages that PyTorch may lay out otherwise than we do. The results of views, copies
// and elementwise ops are specified; those of other ops are known to agree on contiguous operands.
class LayoutCertainty {
 public:
  // Takes in the nodes that `program` has gained since the last call.
  bool IsCertain(const Program& program, ValueId id);

 private:
  bool GivesCertainLayout(const Program& program, const Node& node) const;

  absl::InlinedVector<bool, 32> uncertain_;  // By storage.
  size_t nodes_seen_ = 0;
};

}  // namespace stridewise
