// Takes many traits out of a program at once, to see whether a failure needs any of them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/fuzz/minimize/traits.h"
#include "core/program/program.h"
#include "core/tensor/allocator.h"

namespace stridewise::minimize {

// `program` without the writes, layouts, arguments and values that `kept` lacks, as far as it stays
// valid. Its dtypes and sizes stay.
Program Strip(const Program& program, const Traits& kept, Allocator& allocator);

// A few smaller versions of `program`, in which one dimension stays about as long as `size`, with
// its remainder by the vector widths.
std::vector<Program> ShrunkTo(const Program& program, int64_t size, Allocator& allocator);

// Takes every trait out at once, which is all that most failures need. No other edit can follow
// these, so the pass needs a round of its own.
void ProposeStripped(const Failure& failure, Proposals& proposals);

// `program` without any trait; or if it has none, in f32. Where `program` fails for its traits,
// this passes. Nullopt if it is that plain already.
std::optional<Program> Plainest(const Program& program, Allocator& allocator);

}  // namespace stridewise::minimize
