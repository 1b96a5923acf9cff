#include "tests/core/fuzz/templates/instances.h"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "core/fuzz/profile/profile.h"
#include "core/ops/op.h"
#include "core/program/inputs.h"
#include "core/program/text/print.h"
#include "core/reference/interpreter.h"

namespace stridewise {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::IsSupersetOf;
using ::testing::Le;
using ::testing::Lt;

constexpr const char* kSplitSoftmax = R"(
n = dim(16, 2048, multiple_of=16)
k = dim(0, 300)
require(n * k <= 100000)
t = one_of(f16, bf16, f32)
x = input(t, [n, 2 * k + 1], strides="any")
y = input(t, [n, dim(1, 64)])
a, b, c = split(cat([x, y], 1), sections=3, dim=-1)
return softmax(a + c, dim=one_of(0, -1))
)";

std::string OpsOf(const Program& program) {
  std::string names;
  for (const Node& node : program.nodes) names += std::string(node.op->name) + " ";
  return names;
}

absl::Status Runs(const Program& program) {
  ASSIGN_OR_RETURN(const BoundInputs inputs, BindInputs(program));
  return Interpret(program, inputs.buffers).status();
}

// The first input's shape in each instance.
std::set<Dims> ShapesOf(const std::string& text, int count) {
  std::set<Dims> shapes;
  for (const Program& program : InstancesOf(text, count)) shapes.insert(InputShape(program));
  return shapes;
}

TEST(TemplateTest, MeetsEveryConstraintAndCoversTheRanges) {
  std::set<int64_t> ns;
  std::set<int64_t> ks;
  std::set<LayoutKind> layouts;
  std::set<std::pair<DType, int64_t>> choices;
  int small = 0;
  for (const Program& program : InstancesOf(kSplitSoftmax, 400)) {
    const int64_t n = InputShape(program)[0];
    const int64_t k = InputShape(program)[1] / 2;
    const int64_t m = InputShape(program, 1)[1];
    EXPECT_TRUE(n >= 16 && n <= 2048 && n % 16 == 0 && k <= 300 && n * k <= 100'000);
    EXPECT_EQ(InputShape(program)[1], (2 * k) + 1);
    EXPECT_TRUE(m >= 1 && m <= 64 && ((2 * k) + 1 + m) % 3 == 0);
    EXPECT_EQ(program[program.outputs[0]].layout.shape, (Dims{n, ((2 * k) + 1 + m) / 3}));
    EXPECT_EQ(OpsOf(program), "cat split add softmax ");
    EXPECT_EQ(KindOf(program.inputs[1].spec.layout), LayoutKind::kContiguous);
    ns.insert(n);
    ks.insert(k);
    layouts.insert(KindOf(program.inputs[0].spec.layout));
    choices.emplace(program.inputs[0].spec.dtype, program.nodes.back().Int("dim"));
    small += ElementCount(InputShape(program)) <= 10'000 ? 1 : 0;
  }
  EXPECT_THAT(ns, IsSupersetOf({16, 32, 48, 256, 2048}));
  EXPECT_THAT(ks, IsSupersetOf({0, 1, 7, 8, 9, 300}));
  EXPECT_EQ(layouts.size(), kLayoutKinds.size());
  EXPECT_EQ(choices.size(), 6);
  EXPECT_THAT(small, AllOf(Ge(280), Le(390)));
}

TEST(TemplateTest, IsAFunctionOfItsKey) {
  ASSERT_OK_AND_ASSIGN(const UserTemplate first, TemplateOf(kSplitSoftmax));
  const std::string saved = "\xEF\xBB\xBF" + absl::StrReplaceAll(kSplitSoftmax, {{"\n", "\r\n"}});
  ASSERT_OK_AND_ASSIGN(const UserTemplate second, TemplateOf(saved));
  for (uint64_t i = 0; i < 5; ++i) {
    const Program program = *first.Generate({7, i});
    const std::string text = PrintProgram(program);
    EXPECT_EQ(PrintProgram(*second.Generate({7, i})), text);
    EXPECT_NE(PrintProgram(*first.Generate({8, i})), text);
    EXPECT_EQ(PrintProgram(*ParseProgram(text)), text);
    const Program other_set = *first.Generate({7, i, 1});
    EXPECT_EQ(other_set.inputs[0].spec.layout, program.inputs[0].spec.layout);
    EXPECT_NE(PrintProgram(other_set), text);
  }
}

TEST(TemplateTest, SolvesForSizesThatChanceWouldNotMeet) {
  using Check = std::function<bool(int64_t, int64_t)>;
  for (const auto& [body, holds] : std::vector<std::pair<std::string, Check>>{
           {"input(f32, [1, a]) @ input(f32, [b, 1])", [](auto a, auto b) { return a == b; }},
           {"input(f32, [a, b]).view(dim(1, 50), 7, 64)",
            [](auto a, auto b) { return a * b % 448 == 0 && a * b <= 22'400; }},
           {"input(f32, [a])[b:].view(9973)", [](auto a, auto b) { return a - b == 9973; }},
           {"input(f32, [a]).narrow(0, -b, 5000)",
            [](auto a, auto b) { return a >= b && b >= 5000; }},
           {"input(f32, [a])[b + 99990]", [](auto a, auto b) { return b + 99'990 < a; }},
           {"constant_pad_nd(input(f32, [a]), [b, -3]).view(7777)",
            [](auto a, auto b) { return a + b - 3 == 7777; }},
           {"arange(a, b).view(4001)", [](auto a, auto b) { return b - a == 4001; }},
           {"require(a % 9973 == 17, b * b == a + 8)",
            [](auto a, auto b) { return a == 17 && b == 5; }},
           {"require(math.ceil(a / 16) == b - 1000)",
            [](auto a, auto b) { return (a + 15) / 16 == b - 1000; }},
       }) {
    const std::string text =
        "a, b = dim(1, 100000), dim(1, 100000)\n" + body + "\nreturn full([], a), full([], b)";
    for (const Program& program : InstancesOf(text, 12)) {
      const int64_t a = program.nodes.end()[-2].Int("fill_value");
      const int64_t b = program.nodes.back().Int("fill_value");
      EXPECT_TRUE(holds(a, b)) << body << " with " << a << ", " << b;
    }
  }
}

TEST(TemplateTest, ReachesExactlyTheNumbersThatMeetACondition) {
  const auto floor_div = [](int a, int b) { return static_cast<int>(std::floor(1.0 * a / b)); };
  using Check = std::function<bool(int, int)>;
  for (const auto& [condition, holds] : std::vector<std::pair<std::string, Check>>{
           {"a * b == -4", [](int a, int b) { return a * b == -4; }},
           {"a // b == -2", [&](int a, int b) { return b != 0 && floor_div(a, b) == -2; }},
           {"a % b == -2", [&](int a, int b) { return b != 0 && a - (floor_div(a, b) * b) == -2; }},
           {"2 < a < b", [](int a, int b) { return 2 < a && a < b; }},
           {"a == 4 and (b == 0 or a % b == 1)",
            [](int a, int b) { return a == 4 && (b == 0 || b == 3); }},
           {"max(a, b) == abs(min([a, b])) != 1",
            [](int a, int b) {
              return std::max(a, b) == std::abs(std::min(a, b)) && std::max(a, b) != 1;
            }},
           {"b > 0 and a / b > 2.4", [](int a, int b) { return b > 0 && 5 * a > 12 * b; }},
           {"int(a / 3) == -1 and b in (1, 2)",
            [](int a, int b) { return a <= -3 && (b == 1 || b == 2); }},
           {"a >= 0 and 2**a == b", [](int a, int b) { return a >= 0 && 1 << a == b; }},
           {"not (a < 3.7 or -b != ~a - 1 + 3)", [](int a, int b) { return a == 4 && b == 3; }},
       }) {
    std::set<Dims> expected;
    for (int a = -4; a <= 4; ++a) {
      for (int b = -4; b <= 4; ++b) {
        if (holds(a, b)) expected.insert({a + 4, b + 4});
      }
    }
    const std::string text = "a, b = dim(-4, 4), dim(-4, 4)\nrequire(" + condition +
                             ")\nreturn input(bool, [a + 4, b + 4])";
    EXPECT_EQ(ShapesOf(text, 150), expected) << condition;
  }
}

TEST(TemplateTest, EvaluatesOnlyTheChosenAlternative) {
  std::set<std::string> chains;
  std::set<size_t> ranks;
  for (const Program& program : InstancesOf(R"(
n = dim(1, 4)
x = input(f32, one_of([n], [2, n], [n, 3, n]))
y = one_of(x.relu_(), one_of(exp, sin)(x), x)
return gelu(y, approximate=one_of(*["none", "tanh"]))
)",
                                            60)) {
    chains.insert(OpsOf(program));
    ranks.insert(InputShape(program).size());
  }
  EXPECT_THAT(chains, ElementsAre("exp gelu ", "gelu ", "relu gelu ", "sin gelu "));
  EXPECT_THAT(ranks, ElementsAre(1, 2, 3));
}

TEST(TemplateTest, PassesOverAlternativesThatNeverFit) {
  std::string text =
      "x = input(one_of(i32, f32, f64), one_of([3], [2, 2]))\ny = x.mean(one_of(5, 1))\n";
  for (int i = 0; i < 12; ++i) text += "x = x @ input(one_of(f16, bf16, f32, f64), [2, 2])\n";
  std::set<DType> dtypes;
  for (const Program& program : InstancesOf(text + "return x, y", 20)) {
    dtypes.insert(program.inputs.back().spec.dtype);
  }
  EXPECT_THAT(dtypes, ElementsAre(DType::kF32, DType::kF64));
}

TEST(TemplateTest, TakesEachBranchOfAShapeRule) {
  const std::string pair = "x = input(f32, [dim(1, 3), dim(1, 3)])\n";
  EXPECT_THAT(ShapesOf(pair + "return x[:, 0] + x[0]", 200),
              ElementsAre(Dims{1, 1}, Dims{1, 2}, Dims{1, 3}, Dims{2, 1}, Dims{2, 2}, Dims{3, 1},
                          Dims{3, 3}));
  EXPECT_THAT(ShapesOf(pair + "return x + input(f32, [9, 9])", 5), ElementsAre(Dims{1, 1}));
  EXPECT_THAT(ShapesOf(pair + "return dot(x.squeeze(), input(f32, [2]))", 40),
              ElementsAre(Dims{1, 2}, Dims{2, 1}));
  EXPECT_THAT(ShapesOf("a, b, c = input(f32, [dim(1, 500)]).split(2)\nreturn c", 40),
              ElementsAre(Dims{5}, Dims{6}));
}

TEST(TemplateTest, DrawsStridesThatTheOpsAllow) {
  std::set<LayoutKind> rows;
  for (const Program& program : InstancesOf(R"(
n, d = dim(2, 9), dim(2, 9)
x = input(f32, [n, 3, d], strides="last_contiguous")
y = input(f32, [n, d], strides="any")
z = input(f32, [n, d], strides=[d + dim(1, 2), 1], offset=n)
y[:, 1:] += x[:, 0, :-1]
require(not y.is_contiguous())
return x.view(n, -1), z
)",
                                            80)) {
    const Layout& x = program.inputs[0].spec.layout;
    const Layout& z = program.inputs[2].spec.layout;
    EXPECT_EQ(x.strides[2], 1);
    EXPECT_EQ(x.strides[1], x.shape[2]);
    EXPECT_THAT(KindOf(program.inputs[1].spec.layout),
                AnyOf(LayoutKind::kPermuted, LayoutKind::kGapped));
    EXPECT_THAT(z.strides[0] - z.shape[1], AnyOf(1, 2));
    EXPECT_EQ(z.offset, z.shape[0]);
    rows.insert(KindOf(x));
  }
  EXPECT_THAT(rows, IsSupersetOf({LayoutKind::kContiguous, LayoutKind::kGapped}));
}

TEST(TemplateTest, KeepsGivenValuesAndRanges) {
  std::set<std::vector<double>> varied;
  for (const Program& program : InstancesOf(R"(
n = dim(1, 6)
a = input(i32, [n, dim(1, 6)], data=[1, 2, 3, 4, 5, 6], strides="any")
b = input(f16, [40], low=0.3, high=100.5)
c = input(i64, [40], low=-2, high=n)
d = input(f16, [20], base=b, offset=30)
return a, b, c, d
)",
                                            60)) {
    EXPECT_THAT(InputValues(program, 0), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_THAT(InputValues(program, 1), Each(AllOf(Ge(0.3), Lt(100.5))));
    EXPECT_THAT(InputValues(program, 2), Each(AllOf(Ge(-2), Lt(InputShape(program)[0]))));
    EXPECT_EQ(program.inputs[1].spec.contents->size(), 100);
    varied.insert(InputValues(program, 1));
  }
  EXPECT_EQ(varied.size(), 60);
}

TEST(TemplateTest, GivesIndicesDivisorsAndCastsValidValues) {
  for (const Program& program : InstancesOf(R"(
n, k = dim(1, 40), dim(1, 40)
table = input(f32, [n, 3])
rows = input(i32, [k], strides="any")
places = input(i64, [k], strides="any")
divisor = input(i16, [k])
real = input(f32, [k])
picked = table.index_select(0, rows.long().flip(0))
placed = table.scatter(0, places[:, None].expand(k, 3), picked)
return placed, rows % divisor.clone(), rows // dim(0, 2), real.to(u8)
)",
                                            80)) {
    const int64_t n = InputShape(program)[0];
    const std::vector<double> places = InputValues(program, 2);
    EXPECT_THAT(InputValues(program, 1), Each(AllOf(Ge(0), Lt(n))));
    EXPECT_EQ(std::set(places.begin(), places.end()).size(), places.size());
    EXPECT_THAT(InputValues(program, 4), Each(AllOf(Ge(0), Lt(256))));
    EXPECT_THAT(Runs(program), IsOk());
  }
}

TEST(TemplateTest, GivesEveryKindOfIndexedWriteDistinctPlaces) {
  for (const std::string write :
       {"x[i] = v", "x.index_put_([i], v)", "x.index_copy_(0, i, v)", "x.t()[:, i] = v.t()"}) {
    const std::string inputs =
        "n, k = dim(1, 9), dim(1, 9)\ni = input(i64, [k], strides='any')\n"
        "x = input(f32, [n, 3])\nv = input(f32, [k, 3])\n";
    for (const Program& program : InstancesOf(inputs + write + "\nreturn x", 20)) {
      const std::vector<double> places = InputValues(program);
      EXPECT_EQ(std::set(places.begin(), places.end()).size(), places.size()) << write;
      EXPECT_THAT(Runs(program), IsOk());
    }
  }
}

TEST(TemplateTest, VariesAPlainProgramAndKeepsLongSumsExact) {
  bool has_nan = false;
  bool has_fraction = false;
  for (const Program& program : InstancesOf(
           "x, y = input(f32, [2, 500]), input(f32, [8])\nreturn (x * 2).sum(1), y.sum()", 60)) {
    for (const double value : InputValues(program, 0)) {
      ASSERT_TRUE(std::isnan(value) || value == std::trunc(value));
    }
    for (const double value : InputValues(program, 1)) {
      has_nan = has_nan || std::isnan(value);
      has_fraction = has_fraction || std::abs(value - std::trunc(value)) > 0;
    }
  }
  EXPECT_TRUE(has_nan && has_fraction);
}

TEST(TemplateTest, ObeysOptionsThatWereSet) {
  const std::string text = "return input(one_of(f16, f32), [dim(0, 9999), dim(0, 9999)])";
  GeneratorOptions options{.dtypes = {DType::kF32}, .max_elements = 300};
  options.min_size = 4;
  options.max_size = 50;
  for (const Program& program : InstancesOf(text, 40, options)) {
    EXPECT_EQ(program.inputs[0].spec.dtype, DType::kF32);
    EXPECT_THAT(InputShape(program), Each(AllOf(Ge(4), Le(50))));
    EXPECT_LE(ElementCount(InputShape(program)), 300);
  }
  for (const Dims& shape : ShapesOf("return input(u8, [dim(500000, 500001)])", 2)) {
    EXPECT_GT(shape[0], GeneratorOptions().max_elements);
  }
}

TEST(TemplateTest, KeepsWithinAProfile) {
  ASSERT_OK_AND_ASSIGN(const Profile profile, ProfileNamed("nnapi-1.0"));
  std::set<DType> dtypes;
  for (const Program& program : InstancesOf(R"(
t = one_of(f16, f32, qu8, qi8)
scales = (one_of(0.5, 1), one_of(0.5, 1)) if t in (qu8, qi8) else (None, None)
x = input(t, [dim(0, 9), 2], scale=scales[0], strides="any")
y = input(t, [dim(0, 9), 2], scale=scales[1])
return cat([x, y], one_of(-2, 0))
)",
                                            40, {.support = profile.support})) {
    EXPECT_THAT(Admits(profile.support, program), IsOk());
    dtypes.insert(program.inputs[0].spec.dtype);
  }
  EXPECT_THAT(dtypes, ElementsAre(DType::kF32, DType::kQU8));
}

TEST(TemplateTest, ExamplesRun) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(STRIDEWISE_TEMPLATES)) {
    std::stringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    for (const Program& program : InstancesOf(text.str(), 10, {.max_elements = 5000})) {
      EXPECT_THAT(Runs(program), IsOk()) << entry.path();
    }
    ++files;
  }
  EXPECT_GE(files, 3);
}

}  // namespace
}  // namespace stridewise
