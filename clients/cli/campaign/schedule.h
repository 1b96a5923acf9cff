// Which programs belong to a shard, and which of them are still to be run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "clients/cli/flags.h"

namespace stridewise::cli {

// The indices begin <= i < end.
struct Stretch {
  int64_t begin = 0;
  int64_t end = 0;
};

// The shard's first index that is `index` or more.
int64_t FirstFrom(Shard shard, int64_t index);
// How many of the shard's indices lie in `stretch`.
int64_t CountIn(Shard shard, Stretch stretch);

// A set of one shard's indices.
class IndexSet {
 public:
  explicit IndexSet(Shard shard) : shard_(shard) {}

  // Adds the shard's indices in `stretch`.
  void Add(Stretch stretch);

  int64_t size() const;
  // The first run of the shard's indices in `within` that the set lacks. It begins with one of
  // them.
  std::optional<Stretch> FirstGap(Stretch within) const;
  // The two sets may be of different shards.
  bool Overlaps(const IndexSet& other) const;
  // False for a set of another shard.
  bool Includes(const IndexSet& other) const;

  // From the first index of each run to the shard's next index after it. No two touch.
  const std::map<int64_t, int64_t>& runs() const { return runs_; }

 private:
  Shard shard_;
  std::map<int64_t, int64_t> runs_;
};

}  // namespace stridewise::cli
