#include "core/fuzz/profile/profile.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "core/program/text/parse.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using ::testing::HasSubstr;

absl::Status AdmitsText(const Profile& profile, const std::string& text) {
  ASSIGN_OR_RETURN(const Program program, ParseProgram(text));
  return Admits(profile.support, program);
}

auto IsUnsupported(const std::string& why) {
  return StatusIs(absl::StatusCode::kUnimplemented, HasSubstr(why));
}

TEST(ProfileTest, AnUnknownNameGetsTheKnownOnes) {
  EXPECT_THAT(ProfileNamed("strict"), IsOk());
  EXPECT_THAT(ProfileNamed("lax"),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("strict, default")));
}

TEST(ProfileTest, SaysWhatCameInPlaceOfTheText) {
  EXPECT_THAT(ParseProfile("\xEF\xBB\xBF\r\n", "a.toml"),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("a.toml: the file is empty")));
  EXPECT_THAT(
      ParseProfile("<!DOCTYPE html>\n<html>", "a.toml"),
      StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("a.toml: this is a web page")));
}

TEST(ProfileTest, AFileChangesOnlyWhatItNames) {
  ASSERT_OK_AND_ASSIGN(const Profile profile,
                       ParseProfile("input_sets = 3\n[accuracy]\nfunctions.ulps = 20\n"
                                    "ops.tanh = { absolute = 1.5 }\n",
                                    "boards/mine-1.2.toml"));
  EXPECT_EQ(profile.name, "mine-1.2");
  EXPECT_EQ(profile.input_sets, 3);
  EXPECT_EQ(profile.accuracy.transcendental.ulps, 20);
  EXPECT_EQ(profile.accuracy.exceptions.back().op, OpCode(ElementwiseOp::kTanh));
  EXPECT_EQ(profile.accuracy.exceptions.back().error.ulps, 20);
  EXPECT_EQ(profile.accuracy.exceptions.back().error.absolute, 1.5);
  EXPECT_TRUE(profile.accuracy.may_skip_rounding);

  ASSERT_OK_AND_ASSIGN(const Profile strict, ParseProfile("extends = 'strict'", "a"));
  EXPECT_FALSE(strict.accuracy.may_skip_rounding);
}

TEST(ProfileTest, TheTextOfABuiltInProfileGivesItsAccuracy) {
  const auto summary = [](const Profile& profile) {
    const Accuracy& a = profile.accuracy;
    return std::tuple(a.may_skip_rounding, a.may_round_steps, a.narrow_ops, a.may_flush_subnormals,
                      a.ignores_zero_sign, a.may_break_ties_freely, a.division_ulps,
                      a.transcendental.ulps, a.exceptions.size(), a.sum_depth, a.quantized_steps,
                      profile.has_all_layouts, profile.rewrites.size());
  };
  for (const Profile& built_in : BuiltInProfiles()) {
    ASSERT_OK_AND_ASSIGN(const Profile copy, ParseProfile(built_in.text, "copy.toml"));
    EXPECT_TRUE(summary(copy) == summary(built_in)) << built_in.name;
  }
}

TEST(ProfileTest, ReadsAFileAsEditorsSaveIt) {
  const std::string plain = "# Caf\xE9\ninput_sets = 5\n[supports]\nranks = [1, 2]";
  std::string utf16 = "\xFF\xFE";
  for (const char c : plain) utf16 += {c, '\0'};
  for (const std::string& text :
       {plain, "\xEF\xBB\xBF" + absl::StrReplaceAll(plain, {{"\n", "\r\n"}}), utf16}) {
    ASSERT_OK_AND_ASSIGN(const Profile profile, ParseProfile(text, "p.toml"));
    EXPECT_EQ(profile.input_sets, 5);
    EXPECT_EQ(profile.support.ranks, (Range{1, 2}));
  }
}

TEST(ProfileTest, NamesThePlaceAndCauseOfAFault) {
  std::string deep = "a";
  for (int i = 0; i < 30'000; ++i) deep += ".a";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\n[accuracy", "p.toml:2:10: this is not valid TOML"},
      {"format = 2\nnovelty = 1", "has format 2, and this release reads up to 1"},
      {"[accuracy]\ndivision_ulp = 1", "p.toml:2:1: unknown key 'division_ulp'; did you mean"},
      {"ranks = 2", "the keys here are format, extends"},
      {"extends = 'nnapi'", "p.toml:1:11: unknown profile 'nnapi'"},
      {"input_sets = 4e96", "'input_sets' takes a whole number from 1 to 256"},
      {"input_sets = -4e96", "'input_sets' takes a whole number from 1 to 256"},
      {"input_sets = 0", "'input_sets' takes a whole number from 1 to 256"},
      {"accuracy.division_ulps = nan", "takes a number from 0"},
      {"accuracy.may_skip_rounding = 1", "takes true or false"},
      {"accuracy.ops.tanhh.ulps = 1", "unknown op 'tanhh'; did you mean 'tanh'"},
      {"accuracy.rewrites = ['exp(a) -> b']", "uses b, which the left side lacks"},
      {"supports.ranks = [4, 1]", "its least and most"},
      {"supports.dtypes = ['f32', 'fp8']", "p.toml:1:27: 'fp8' is not one of bool, u8"},
      {"supports.layouts = 'sparse'", "is not one of contiguous"},
      {"supports = 3", "takes a table"},
      {"[[op]]\ndtypes = 'f32'", "needs `names`"},
      {"[[op]]\nnames = 'cat'\nparams.axes.min = 0", "'axes' is not one of dim"},
      {deep + " = 1", "nest too deeply"},
      {std::string(kMaxProfileBytes + 1, ' '), "at most 65536 bytes"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(ParseProfile(text, "p.toml").status(),
                StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(cause)));
  }
}

TEST(SupportTest, HoldsProgramsToEachLimit) {
  ASSERT_OK_AND_ASSIGN(const Profile profile, ParseProfile(R"(
      [supports]
      dtypes = ["float32", "f16", "i64"]
      ranks = [1, 3]
      sizes = [1, 64]
      max_elements = 100
      layouts = ["permuted"]
      shared_inputs = false
      writes = false
      ops = ["views", "add", "gelu", "gather"]
      without = ["unfold"]
      [[op]]
      names = ["add"]
      dtypes = ["f32"]
      params.alpha.must_be = "default"
      [[op]]
      names = ["add"]
      dtypes = ["f16"]
      params.other.must_be = "number"
      [[op]]
      names = ["gelu", "gather"]
      dtypes = ["f32"]
      ranks = 2
      params.approximate.words = ["tanh"]
  )",
                                                           "p.toml"));
  const std::string x = "x = input(f32, [2, 3], strides=[1, 2])\nh = input(f16, [3])\nreturn ";
  for (const char* result : {"x.T + 1", "add(x, x, alpha=1.0)", "add(h, 2, alpha=3)",
                             "gelu(x, approximate='tanh')", "x.gather(0, input(i64, [1, 1]))"}) {
    EXPECT_THAT(AdmitsText(profile, x + result), IsOk()) << result;
  }
  const std::vector<std::pair<std::string, std::string>> refused = {
      {"input(f64, [2])", "dtype f64"},
      {"x[0, 0]", "select with rank 0"},
      {"x[:0]", "a dimension of size 0"},
      {"x.expand(20, 2, 3)", "more than 100 elements"},
      {"input(f32, [2], strides=[2])", "layout 'gapped'"},
      {"input(f32, [2], base=x)", "the storage of another input"},
      {"x.add_(1)", "add with a write"},
      {"x * 2", "does not support mul"},
      {"x.unfold(1, 2, 1)", "does not support unfold"},
      {"add(x, x, alpha=2)", "this choice of `alpha`"},
      {"h + h", "this choice of `other`"},
      {"gelu(x)", "this choice of `approximate`"},
      {"gelu(x[0], approximate='tanh')", "gelu with rank 1"},
  };
  for (const auto& [result, why] : refused) {
    EXPECT_THAT(AdmitsText(profile, x + result), IsUnsupported(why)) << result;
  }
}

TEST(SupportTest, EachVersionOfNnapiAddsToTheLast) {
  const std::string inputs =
      "x = input(f32, [4, 1])\n"
      "q = input(qu8, [4], scale=0.5, zero_point=1)\n"
      "r = input(qu8, [4], scale=0.25, zero_point=1)\nreturn ";
  constexpr int kNever = 4;
  const std::vector<std::pair<std::string, int>> first_versions = {
      {"cat([q, q, q]), x.reshape(2, 2)", 0},
      {"x.permute(1, 0), x.squeeze(1), q.mean(0, True)", 1},
      {"cat([q, r], 0, scale=0.1, zero_point=0)", 2},
      {"x.split(2, -2)[0], input(f16, [2]).reshape(1, 2)", 2},
      {"input(i32, [3]).split(1)", 2},
      {"input(qi8, [2], scale=1.0, zero_point=0).split(1)", 3},
      {"input(i32, [3]).reshape(3, 1)", kNever},
      {"cat([x, x], -1)", kNever},
      {"cat([x, x, x, x])", kNever},
      {"x.split(3)", kNever},
      {"x.split(1)", kNever},
      {"x.squeeze(0)", kNever},
      {"q.mean(0)", kNever},
  };
  for (int minor = 0; minor < kNever; ++minor) {
    ASSERT_OK_AND_ASSIGN(const Profile profile, ProfileNamed(absl::StrCat("nnapi-1.", minor)));
    for (const auto& [result, first] : first_versions) {
      EXPECT_EQ(AdmitsText(profile, inputs + result).code(),
                minor >= first ? absl::StatusCode::kOk : absl::StatusCode::kUnimplemented)
          << result << " in 1." << minor;
    }
  }
}

TEST(LayoutKindTest, TellsWhatIsHardAboutALayout) {
  using enum LayoutKind;
  EXPECT_EQ(KindOf({{2, 1, 3}, {3, 77, 1}}), kContiguous);
  EXPECT_EQ(KindOf({{0, 3}, {0, 9}, 4}), kContiguous);
  EXPECT_EQ(KindOf({{2, 3}, {3, 1}, 4}), kOffset);
  EXPECT_EQ(KindOf({{2, 3}, {1, 2}, 4}), kPermuted);
  EXPECT_EQ(KindOf({{2, 3}, {4, 1}}), kGapped);
  EXPECT_EQ(KindOf({{2, 3}, {0, 2}}), kBroadcast);
  EXPECT_EQ(KindOf({{2, 3}, {1, 1}}), kOverlapping);
}

}  // namespace
}  // namespace stridewise
