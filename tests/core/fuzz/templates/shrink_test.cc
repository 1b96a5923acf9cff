#include <cmath>
#include <functional>

#include "absl/algorithm/container.h"
#include "tests/core/fuzz/templates/instances.h"

namespace stridewise {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Lt;
using Fails = std::function<bool(const Program&)>;

// Shrinks each of the first few instances that fail.
std::vector<Program> Shrunk(const std::string& text, const Fails& fails) {
  const UserTemplate parsed = TemplateOf(text).value();
  const auto first_failing = [&](absl::Span<const Program> programs) -> std::optional<size_t> {
    const auto* found = absl::c_find_if(programs, fails);
    return found == programs.end() ? std::nullopt : std::optional(found - programs.begin());
  };
  std::vector<Program> shrunk;
  for (uint64_t i = 0; i < 1000 && shrunk.size() < 4; ++i) {
    if (!fails(parsed.Generate({.index = i}).value())) continue;
    shrunk.push_back(parsed.Shrink({.index = i}, first_failing).value());
  }
  EXPECT_EQ(shrunk.size(), 4);
  return shrunk;
}

TEST(ShrinkTest, ReachesTheLeastInstanceOfTheTemplate) {
  const std::string text = R"(
n = dim(16, 512, multiple_of=16)
t = one_of(f32, f16, bf16)
x = input(t, [n, 2 * dim(2, 30) + 1], strides="any")
return split(cat([x, input(t, [n, dim(3, 64)])], 1), sections=3, dim=one_of(1, -1))
)";
  for (const Program& program : Shrunk(text, [](const Program&) { return true; })) {
    EXPECT_EQ(program.inputs[0].spec.dtype, DType::kF32);
    EXPECT_EQ(program.inputs[0].spec.layout, ContiguousLayout({16, 5}));
    EXPECT_THAT(InputShape(program, 1), ElementsAre(16, 4));
    EXPECT_EQ(program.nodes.back().Int("dim"), 1);
  }
}

TEST(ShrinkTest, KeepsWhatTheFailureNeeds) {
  const auto has_tail = [](const Program& program) {
    const InputSpec& x = program.inputs[0].spec;
    return x.dtype == DType::kF16 && x.layout.shape[1] > 40 && x.layout.shape[1] % 16 == 1;
  };
  for (const Program& program :
       Shrunk("return input(one_of(f32, f16), [dim(1, 9), dim(1, 2000)]).sum(1)", has_tail)) {
    EXPECT_EQ(program.inputs[0].spec.dtype, DType::kF16);
    EXPECT_THAT(InputShape(program), ElementsAre(1, 49));
  }
  const auto is_transposed = [](const Program& program) {
    const Layout& layout = program.inputs[0].spec.layout;
    return layout.shape[0] == layout.shape[1] && KindOf(layout) == LayoutKind::kPermuted;
  };
  for (const Program& program :
       Shrunk("return input(f32, [dim(1, 30), dim(1, 30)], strides='any')", is_transposed)) {
    EXPECT_THAT(InputShape(program), ElementsAre(2, 2));
  }
}

TEST(ShrinkTest, CarriesTheFailingValuesAndKeepsIndicesValid) {
  const auto has_nan = [](const Program& program) {
    EXPECT_THAT(InputValues(program, 1), Each(Lt(InputShape(program)[0])));
    return absl::c_any_of(InputValues(program), [](double value) { return std::isnan(value); });
  };
  for (const Program& program :
       Shrunk("x = input(f32, [dim(1, 60), dim(1, 60)])\nreturn x.index_select(0, input(i64, [9]))",
              has_nan)) {
    EXPECT_THAT(InputShape(program), ElementsAre(1, 1));
    EXPECT_TRUE(std::isnan(InputValues(program)[0]));
  }
}

TEST(ShrinkTest, PassesOnTheTargetsError) {
  ASSERT_OK_AND_ASSIGN(const UserTemplate parsed, TemplateOf("return input(f32, [dim(1, 10**5)])"));
  const auto unreachable = [](absl::Span<const Program>) { return absl::UnavailableError("gone"); };
  uint64_t index = 0;
  while (InputShape(*parsed.Generate({.index = index}))[0] == 1) ++index;
  EXPECT_THAT(parsed.Shrink({.index = index}, unreachable),
              StatusIs(absl::StatusCode::kUnavailable, "gone"));
}

}  // namespace
}  // namespace stridewise
