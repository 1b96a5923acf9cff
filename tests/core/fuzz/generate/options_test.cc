#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "core/fuzz/generate/generator.h"
#include "core/fuzz/profile/profile.h"
#include "core/ops/op.h"
#include "tests/core/fuzz/generate/nnapi_table.h"
#include "tests/core/fuzz/generate/samples.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// How often programs have each op, family, dtype of an input, rank, size and length.
struct Census {
  Census(uint64_t count, const GeneratorOptions& options) {
    for (const Program& program : Generated(count, options)) {
      ++lengths[program.nodes.size()];
      for (const Node& node : program.nodes) {
        ++ops[node.op->name];
        ++families[FamilyName(*node.op)];
        writes += node.write == WriteMode::kInPlace ? 1 : 0;
      }
      for (const Input& input : program.inputs) ++dtypes[input.spec.dtype];
      for (const Value& value : program.values) {
        ++ranks[value.layout.rank()];
        for (const int64_t size : value.layout.shape) ++sizes[size];
        most_elements = std::max(most_elements, ElementCount(value.layout.shape));
      }
    }
  }

  std::map<std::string, int> ops;
  std::map<std::string, int> families;
  std::map<DType, int> dtypes;
  std::map<int, int> ranks;
  std::map<int64_t, int> sizes;
  std::map<size_t, int> lengths;
  int writes = 0;
  int64_t most_elements = 0;
};

template <typename Key>
std::set<Key> KeysOf(const std::map<Key, int>& counts) {
  std::set<Key> keys;
  for (const auto& [key, count] : counts) keys.insert(key);
  return keys;
}

TEST(OptionsTest, KeepsToListsAndBounds) {
  const Census census(200, {5, 5, {"add", "tanh", "sum"}, {DType::kF16}, 2, 30});
  EXPECT_THAT(KeysOf(census.lengths), ElementsAre(5));
  EXPECT_THAT(KeysOf(census.ops), ElementsAre("add", "sum", "tanh"));
  EXPECT_THAT(KeysOf(census.dtypes), ElementsAre(DType::kF16));
  EXPECT_THAT(KeysOf(census.ranks), ElementsAre(0, 1, 2));
  EXPECT_EQ(census.most_elements, 30);
}

TEST(OptionsTest, AnyOpAloneMakesProgramsOfItself) {
  for (const Op* op : AllOps()) {
    EXPECT_THAT(KeysOf(Census(6, {2, 3, {op->name}}).ops), ElementsAre(op->name));
  }
}

TEST(OptionsTest, TakesFamiliesAliasesAndInPlaceNames) {
  EXPECT_THAT(KeysOf(Census(100, {.ops = {"reductions", "family:matmul"}}).families),
              ElementsAre("matmul", "reductions"));
  EXPECT_THAT(KeysOf(Census(50, {.ops = {"matmul", "clip"}}).ops), ElementsAre("clamp", "matmul"));
  EXPECT_GT(Census(100, {.max_ops = 1, .ops = {"neg_"}}).writes, 90);
}

TEST(OptionsTest, ProgramsHaveJustTheLengthAskedFor) {
  EXPECT_THAT(KeysOf(Census(1000, {10, 10}).lengths), ElementsAre(10));
  EXPECT_THAT(KeysOf(Census(5, {200, 200}).lengths), ElementsAre(200));
  Census census(400, {.length_weights = {{2, 3}, {7, 0}, {30, 1}}});
  EXPECT_THAT(KeysOf(census.lengths), ElementsAre(2, 30));
  EXPECT_NEAR(census.lengths[2], 300, 40);
}

TEST(OptionsTest, WeightsRaiseChancesAndZeroExcludes) {
  Census usual(600, {});
  Census weighted(600, {.op_weights = {{"erf", 20}, {"views", 0}},
                        .dtype_weights = {{DType::kI16, 10}, {DType::kF32, 0}},
                        .rank_weights = {{1, 0}, {5, 10}}});
  EXPECT_GT(weighted.ops["erf"], 5 * usual.ops["erf"]);
  EXPECT_GT(weighted.dtypes[DType::kI16], 3 * usual.dtypes[DType::kI16]);
  EXPECT_GT(weighted.ranks[5], 3 * usual.ranks[5]);
  EXPECT_EQ(weighted.families["views"], 0);
  EXPECT_EQ(weighted.dtypes[DType::kF32], 0);
  EXPECT_EQ(weighted.ranks[1], 0);
}

TEST(OptionsTest, BoundsAndChoosesSizes) {
  const Census bounded(300, {.max_rank = 3, .min_rank = 2, .min_size = 5, .max_size = 9});
  EXPECT_THAT(KeysOf(bounded.ranks), ElementsAre(2, 3));
  EXPECT_THAT(KeysOf(bounded.sizes), ElementsAre(5, 6, 7, 8, 9));

  // A size of 1 is how an operand broadcasts.
  const Census listed(200, {.ops = {"add", "mm"}, .size_weights = {{17, 1}, {40, 3}}});
  EXPECT_THAT(KeysOf(listed.sizes), ElementsAre(1, 17, 40));
}

TEST(OptionsTest, RefusesNonsenseAndSaysWhy) {
  const auto refused = [](const char* text) {
    return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(text));
  };
  EXPECT_THAT(CheckOptions({.ops = {"sofmax"}}), refused("did you mean 'softmax'?"));
  EXPECT_THAT(CheckOptions({.op_weights = {{"sofmax", 2}}}), refused("'sofmax'"));
  EXPECT_THAT(CheckOptions({.min_ops = 3, .max_ops = 2}), refused("number of ops"));
  EXPECT_THAT(CheckOptions({.op_weights = {{"add", -1}}}), refused("weight of op add"));
  EXPECT_THAT(CheckOptions({.rank_weights = {{2, std::nan("")}}}), refused("weight of rank 2"));
  EXPECT_THAT(CheckOptions({.rank_weights = {{9, 1}}}), refused("from 0 to 8"));
  EXPECT_THAT(CheckOptions({.length_weights = {{4, 0}}}), refused("every length"));
  EXPECT_THAT(CheckOptions({.max_rank = 2, .min_rank = 3}), refused("least rank"));
  EXPECT_THAT(CheckOptions({.min_size = 4, .max_size = 3}), refused("sizes of a dimension"));
  EXPECT_THAT(CheckOptions({.min_rank = 3, .min_size = 100}), refused("no rank is left"));
  EXPECT_THAT(CheckOptions({.ops = {"add"}, .op_weights = {{"add", 0}}}), refused("no op is left"));
  EXPECT_THAT(CheckOptions({.ops = {"bmm"}, .max_rank = 2}), refused("op 'bmm'"));
  EXPECT_THAT(CheckOptions({.ops = {"bitwise_not"}, .dtypes = {DType::kF32}}),
              refused("op 'bitwise_not'"));
  const Support nnapi = ProfileNamed("nnapi-1.0")->support;
  EXPECT_THAT(CheckOptions({.ops = {"mean"}, .support = nnapi}), refused("support op 'mean'"));
  EXPECT_THAT(CheckOptions({.dtypes = {DType::kF16}, .support = nnapi}), refused("dtype f16"));
}

TEST(GeneratedSupportTest, EveryProfileAdmitsItsPrograms) {
  for (const Profile& profile : BuiltInProfiles()) {
    for (const Program& program : Generated(200, {.support = profile.support})) {
      ASSERT_THAT(Admits(profile.support, program), IsOk()) << profile.name;
    }
  }
}

TEST(GeneratedSupportTest, EachNnapiVersionGivesAllItAllowsAndNothingElse) {
  for (int minor_version = 0; minor_version <= 3; ++minor_version) {
    ASSERT_OK_AND_ASSIGN(const NnapiAudit audit,
                         AuditNnapi(minor_version, 1, minor_version < 2 ? 2000 : 30'000));
    EXPECT_THAT(audit.missing, IsEmpty()) << minor_version;
    EXPECT_THAT(audit.forbidden, IsEmpty()) << minor_version;
  }
}

}  // namespace
}  // namespace stridewise
