#include "clients/cli/campaign/schedule.h"

#include <algorithm>
#include <random>
#include <set>

#include "gtest/gtest.h"

namespace stridewise::cli {
namespace {

// An IndexSet beside a plain model of it.
struct ModelledSet {
  explicit ModelledSet(std::mt19937& random) : shard(DrawShard(random)), set(shard) {
    for (auto stretches = random() % 5; stretches > 0; --stretches) {
      const Stretch stretch = DrawStretch(random);
      set.Add(stretch);
      model.merge(Indices(stretch));
    }
  }

  static Shard DrawShard(std::mt19937& random) {
    const auto count = static_cast<int64_t>(1 + (random() % 4));
    return {static_cast<int64_t>(random() % count), count};
  }

  static Stretch DrawStretch(std::mt19937& random) {
    const auto begin = static_cast<int64_t>(random() % 30);
    return {begin, begin + static_cast<int64_t>(random() % 15)};
  }

  std::set<int64_t> Indices(Stretch stretch) const {
    std::set<int64_t> indices;
    for (int64_t i = stretch.begin; i < stretch.end; ++i) {
      if (i % shard.count == shard.index) indices.insert(i);
    }
    return indices;
  }

  Shard shard;
  IndexSet set;
  std::set<int64_t> model;
};

TEST(IndexSetTest, AgreesWithASetOfNumbers) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    ModelledSet a(random);
    const ModelledSet b(random);
    ASSERT_EQ(a.set.size(), a.model.size());
    ASSERT_EQ(a.set.Overlaps(b.set),
              std::ranges::any_of(a.model, [&](int64_t i) { return b.model.contains(i); }));
    ASSERT_EQ(a.set.Includes(b.set), a.shard == b.shard && std::ranges::includes(a.model, b.model));

    // Filling gap after gap takes each missing index once.
    const Stretch within = ModelledSet::DrawStretch(random);
    std::set<int64_t> expected = a.Indices(within);
    ASSERT_EQ(CountIn(a.shard, within), expected.size());
    expected.insert(a.model.begin(), a.model.end());
    while (const std::optional<Stretch> gap = a.set.FirstGap(within)) {
      ASSERT_EQ(gap->begin % a.shard.count, a.shard.index);
      for (const int64_t index : a.Indices(*gap)) ASSERT_TRUE(a.model.insert(index).second);
      a.set.Add(*gap);
    }
    ASSERT_EQ(a.model, expected);
  }
}

}  // namespace
}  // namespace stridewise::cli
