// Edits that change ranks. They head for rank 1, since 0-d tensors have bugs of their own.
#pragma once

#include "core/fuzz/minimize/proposal.h"

namespace stridewise::minimize {

// Drops as many dimensions of size 1 as can be. `draft` is an unedited one of `program`.
void DropUnitDims(const Program& program, Draft& draft);

// Gives every 0-d input one dimension, except where its op demands none.
void LiftScalars(Draft& draft);

// Drops dimensions of size 1, merges neighbouring ones, and lifts 0-d inputs.
void ProposeLowerRanks(const Failure& failure, Proposals& proposals);

}  // namespace stridewise::minimize
