#include <set>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/fuzz/generate/random.h"
#include "core/fuzz/profile/profile.h"
#include "tests/core/fuzz/templates/instances.h"

namespace stridewise {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr auto kRefused = absl::StatusCode::kInvalidArgument;

std::string RefusalOf(const std::string& text, const GeneratorOptions& options = {}) {
  const absl::Status status = TemplateOf(text, options).status();
  EXPECT_EQ(status.code(), kRefused) << text;
  return std::string(status.message());
}

std::vector<int> BlamedLines(const std::string& refusal) {
  std::vector<int> lines;
  for (const absl::string_view line : absl::StrSplit(refusal, '\n')) {
    const std::vector<absl::string_view> parts = absl::StrSplit(line, ':');
    int number = 0;
    if (parts[0] == "t.sw" && absl::SimpleAtoi(parts[1], &number)) lines.push_back(number);
  }
  return lines;
}

TEST(RefusalTest, ShowsEachConflictingConstraintAndNoOther) {
  EXPECT_EQ(
      RefusalOf(R"(k = dim(1, 10)
m = dim(20, 30)
n = dim(1, 64, multiple_of=4)
require(n * k <= 500)
x = input(one_of(f16, f32), [n, k]).relu().float()
return x @ input(f32, [m, n])
)"),
      R"(t.sw: the template is unsatisfiable: no program meets these constraints, which conflict:
t.sw:1:5: k is from 1 to 10
  k = dim(1, 10)
      ^
t.sw:2:5: m is from 20 to 30
  m = dim(20, 30)
      ^
t.sw:6:10: matmul needs k == m
  return x @ input(f32, [m, n])
           ^)");
}

TEST(RefusalTest, ProvesConflictsOverWideRanges) {
  struct Case {
    std::string body;  // From line 4 on.
    std::vector<int> lines;
    std::string words;
  };
  for (const auto& [body, lines, words] : std::vector<Case>{
           {"require(a < b)\nrequire(b < c)\nrequire(a > 5)\nrequire(c < a)", {4, 5, 7}},
           {"require(a % 4 == 0)\nrequire(a > b)\nrequire(a % 6 == 3)", {4, 6}},
           {"require(a == b)\nrequire(a * c != c * b)", {4, 5}},
           {"require(a > 10**7)", {1, 4}},
           {"input(f32, [2 * a + 1]).view(-1, 2)", {4}, "2 * a + 1 to be a multiple of 2"},
           {"input(f32, [a, b]).view(a, b + 1)", {1, 4}, "view needs a * (b + 1) == a * b"},
           {"split(input(f32, [3 * a + 1]), sections=3)", {4}, "split needs"},
           {"require(a > 1)\ninput(f32, [a]) + input(f32, [a + 1])", {4, 5}, "or a 1 to broadcast"},
           {"dim(17, 31, multiple_of=16)", {4}, "a multiple of 16 from 17 to 31"},
           {"dim(5, 4)", {4}},
           {"x = ones(dim(4, 9))\np, q, r = x", {4, 5}, "into 3 names"},
           {"ones(a).sum(one_of(3, 0))\nrequire(b < 0)", {5}},
           {"n = one_of(3, 5, 7)\nt = one_of(f16, f32)\nrequire(n % 2 == 0)", {4, 6}},
           {"t = one_of(i32, i64)\nn = one_of(1, 2)\ninput(t, [n]).mean()", {4, 6}, "float dtype"},
           {"require(a > 5000)\ninput(f32, [a]).expand(a, a)", {4, 5}, "16777216 elements"},
       }) {
    const std::string refusal =
        RefusalOf("a = dim(1, 1000000)\nb = dim(1, 1000000)\nc = dim(1, 1000000)\n" + body +
                  "\nreturn ones(1)");
    EXPECT_THAT(refusal,
                AllOf(HasSubstr("unsatisfiable"), HasSubstr(words), Not(HasSubstr("fewer"))));
    EXPECT_EQ(BlamedLines(refusal), lines) << refusal;
  }
}

// Three dims of 0 to 5, and requirements on them whose truth is tabulated here.
TEST(RefusalTest, AgreesWithBruteForce) {
  Random random(1);
  int refused = 0;
  for (int round = 0; round < 150; ++round) {
    std::string text = "v = dim(0, 5), dim(0, 5), dim(0, 5)\n";
    std::vector<std::set<int>> admitted;  // By line, from 2 on.
    for (int line = 0; line < 4; ++line) {
      const Dims pick = random.Permutation(3);
      const int64_t op = random.Between(0, 4);
      const int64_t comparison = random.Between(0, 2);
      const int64_t k = random.Between(1, 4);
      absl::StrAppend(&text, "require(v[", pick[0], "] ", std::array{"+", "-", "*", "//", "%"}[op],
                      " (v[", pick[1], "] + ", k, ") ", std::array{"==", "<", "!="}[comparison],
                      " 2 * v[", pick[2], "] - 1)\n");
      std::set<int>& points = admitted.emplace_back();
      for (int point = 0; point < 216; ++point) {
        const std::array v = {point % 6, point / 6 % 6, point / 36};
        const int64_t a = v[pick[0]];
        const int64_t b = v[pick[1]] + k;
        const int64_t left = std::array{a + b, a - b, a * b, a / b, a % b}[op];
        const int right = (2 * v[pick[2]]) - 1;
        if (std::array{left == right, left < right, left != right}[comparison])
          points.insert(point);
      }
    }
    const auto is_satisfiable = [&](const std::vector<int>& lines) {
      for (int point = 0; point < 216; ++point) {
        const auto admits = [&](int line) {
          return line == 1 || admitted[line - 2].contains(point);
        };
        if (std::all_of(lines.begin(), lines.end(), admits)) return true;
      }
      return false;
    };
    const absl::Status status = TemplateOf(text + "return ones(1)").status();
    ASSERT_EQ(status.ok(), is_satisfiable({2, 3, 4, 5})) << text << status;
    if (status.ok()) continue;
    EXPECT_THAT(status, StatusIs(kRefused, HasSubstr("unsatisfiable")));
    EXPECT_FALSE(is_satisfiable(BlamedLines(std::string(status.message())))) << text << status;
    if (++refused == 12) break;
  }
  EXPECT_EQ(refused, 12);
}

TEST(RefusalTest, DoesNotClaimWhatItCouldNotProve) {
  // There is a solution, but only trying each pair would find it.
  const std::string refusal = RefusalOf(
      "a, b = dim(1, 10**9), dim(1, 10**9)\nrequire(a ^ b == 123456789)\nrequire(a & b > 2**29)\n"
      "return ones(1)");
  EXPECT_THAT(refusal,
              AllOf(HasSubstr("within the search limit"), Not(HasSubstr("unsatisfiable"))));
}

TEST(RefusalTest, NamesAMistakeInAnyAlternative) {
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {"return one_of(x, x, x, x, x, one_of(x, x, x, x.sofmax(0)))",
            "did you mean 'softmax'?"},
           {"return x.to(one_of(f16, f32, bf61))", "did you mean 'bf16'?"},
           {"return gelu(x, approximate=one_of('none', 'tahn'))", "not \"tahn\""},
           {"return input(f32, [n], strides=one_of('any', 'all'))", "not 'all'"},
           {"return x if n != 77 else y", "unknown name 'y'"},
           {"return input(f32, [n / 2])", "divide with //"},
           {"return x.softmax(0, n)", "not a size"},
           {"return input(f32, [dim(4)])", "as in dim(1, 64)"},
           {"return input(f32, [dim(1, 2.5)])", "must be integers"},
           {"return input(f32, [dim(1, 8, multiple=2)])", "there is no parameter 'multiple'"},
           {"return one_of()", "an argument is missing"},
           {"require(x > 0); return x", "a tensor cannot be a condition"},
       }) {
    EXPECT_THAT(RefusalOf("n = dim(1, 99); x = input(f32, [n])\n" + body),
                AllOf(testing::StartsWith("t.sw:2:"), HasSubstr(cause)));
  }
}

TEST(RefusalTest, RefusesAPlainProgramAsRunDoes) {
  const std::string text = "x = input(f32, [2, 3])\nreturn x @ x";
  EXPECT_EQ(RefusalOf(text), ParseProgram(text, {.file_name = "t.sw"}).status().message());
}

TEST(RefusalTest, GivesTheReasonWhyNoInstanceCanBeBuilt) {
  EXPECT_THAT(RefusalOf("return input(f32, [dim(2, 9), 3]).t().view(-1)"),
              HasSubstr("use reshape"));
  ASSERT_OK_AND_ASSIGN(const Profile profile, ProfileNamed("nnapi-1.0"));
  const GeneratorOptions options{.support = profile.support};
  EXPECT_THAT(RefusalOf("return input(f32, [dim(1, 9)]).softmax(0)", options),
              AllOf(HasSubstr("profile"), HasSubstr("softmax")));
  EXPECT_THAT(RefusalOf("return input(f64, [dim(1, 9)]).reshape(-1)", options),
              AllOf(HasSubstr("profile"), HasSubstr("f64")));
}

TEST(RefusalTest, StopsAtItsLimits) {
  const auto repeated = [](const std::string& line, int count) {
    std::string text = "n = dim(2, 1000)\n";
    for (int i = 0; i < count; ++i) text += line + "\n";
    return text + "return ones(1)";
  };
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {repeated("dim(1, 9)", 5000), "at most 256 times"},
           {repeated("one_of(1, 9)", 5000), "at most 256 times"},
           {repeated("dim(1, 10**30)", 1), "2**40"},
           {repeated("n = n * n", 100), "2**61"},
           {repeated("n = n + 1", 30'000), "too large"},
           {repeated("input(f32, [n + 2 * 10**6])", 2), "3000000 elements"},
           {repeated("input(f32, [2], strides=[n * 10**12], data=[1, 2])", 1), "3000000 elements"},
           {repeated("[0] * (n * 10**9)", 1), "items of lists"},
       }) {
    EXPECT_THAT(RefusalOf(text), HasSubstr(cause));
  }
}

TEST(RefusalTest, CanBeCancelled) {
  StopToken stop;
  stop.Cancel();
  EXPECT_THAT(UserTemplate::Parse("return ones(dim(1, 2))", {.stop = &stop}),
              StatusIs(absl::StatusCode::kCancelled, testing::_));
}

}  // namespace
}  // namespace stridewise
