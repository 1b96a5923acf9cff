#include "core/fuzz/generate/generator.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/device/reference/reference_device.h"
#include "core/ops/op.h"
#include "core/program/drawing.h"
#include "core/program/inputs.h"
#include "core/program/overlap.h"
#include "core/program/text/print.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using ::testing::HasSubstr;

std::vector<Program> Generated(uint64_t count, const GeneratorOptions& options = {}) {
  std::vector<Program> programs;
  programs.reserve(count);
  for (uint64_t i = 0; i < count; ++i) programs.push_back(GenerateProgram(1, i, options).value());
  return programs;
}

const std::vector<Program>& Sample() {
  static const auto* const kPrograms = new std::vector<Program>(Generated(4000));
  return *kPrograms;
}

TEST(GeneratorTest, ReachesEveryOverloadAndEveryWayToWrite) {
  std::map<const Op*, std::set<WriteMode>> seen;
  for (const Program& program : Sample()) {
    for (const Node& node : program.nodes) seen[node.op].insert(node.write);
  }
  for (const Op* op : AllOps()) EXPECT_TRUE(seen.contains(op)) << Signature(*op);
  EXPECT_EQ(seen[FindOps("mul")[0]].size(), 3U);
}

TEST(GeneratorTest, ReachesHardLayoutsAndShapes) {
  std::map<std::string, bool> reached;
  const auto note = [&](const char* kind, bool holds) { reached[kind] |= holds; };
  for (const Program& program : Sample()) {
    for (const Input& input : program.inputs) {
      const Layout& layout = input.spec.layout;
      const bool broadcast = std::count(layout.strides.begin(), layout.strides.end(), 0) > 0;
      note("permuted", IsDense(layout) && !IsContiguous(layout));
      note("gapped", !IsDense(layout) && !MayOverlapItself(layout));
      note("offset", layout.offset > 0);
      note("broadcast", broadcast && OverlapsItself(layout));
      note("overlapping", !broadcast && OverlapsItself(layout));
      note("0-d", layout.rank() == 0);
      note("rank 8", layout.rank() == 8);
      note("empty", ElementCount(layout.shape) == 0);
      note("large", ElementCount(layout.shape) > 4096);
    }
    for (const Node& node : program.nodes) {
      if (node.write != WriteMode::kInPlace) continue;
      const auto made_target = [&](const Node& view) {
        return view.aliases && view.results == node.results;
      };
      note("write through a view",
           std::any_of(program.nodes.begin(), program.nodes.end(), made_target));
    }
  }
  for (const auto& [kind, found] : reached) EXPECT_TRUE(found) << kind;
}

// A run fails on an index out of range, and on an integer division by zero.
TEST(GeneratorTest, ProgramsRun) {
  const std::unique_ptr<Device> device = MakeReferenceDevice();
  for (const Program& program : absl::MakeConstSpan(Sample()).first(1000)) {
    ASSERT_OK_AND_ASSIGN(const auto executable, device->Compile(program, StopToken::Never()));
    ASSERT_OK_AND_ASSIGN(const BoundInputs inputs, BindInputs(program));
    ASSERT_THAT(executable->Run(inputs.buffers, {}), IsOk()) << PrintProgram(program);
  }
}

TEST(GeneratorTest, ScatterIndicesAreDistinctAlongTheirDim) {
  for (const Program& program : Generated(200, {.max_ops = 1, .ops = {"scatter"}})) {
    const Node& node = program.nodes.back();
    const InputSpec& index = program.inputs[static_cast<size_t>(node.Operand("index"))].spec;
    if (index.layout.rank() == 0) continue;
    const int dim = static_cast<int>(node.Int("dim") + index.layout.rank()) % index.layout.rank();
    const int64_t step = ContiguousLayout(index.layout.shape).strides[dim];
    std::set<int64_t> places;
    int64_t i = 0;
    for (const Scalar value : ReadElements({index.dtype, index.layout, index.contents})) {
      const int64_t line = i - (i / step % index.layout.shape[dim] * step);
      EXPECT_TRUE(places.insert((line << 32) + value.ToInt()).second) << PrintProgram(program);
      ++i;
    }
  }
}

// Stored campaigns name programs by number. If this fails, raise kGeneratorVersion too.
TEST(GeneratorTest, AVersionAlwaysGivesTheSamePrograms) {
  uint64_t hash = 0;
  for (const Program& program : absl::MakeConstSpan(Sample()).first(300)) {
    for (const Node& node : program.nodes) {
      for (const char c : absl::string_view(node.op->name)) hash = RandomBits(hash, c);
    }
    for (const Input& input : program.inputs) {
      const Buffer& contents = *input.spec.contents;
      for (const std::byte byte : absl::MakeConstSpan(contents.data(), contents.size())) {
        hash = RandomBits(hash, static_cast<uint64_t>(byte));
      }
    }
  }
  EXPECT_EQ(kGeneratorVersion, 1);
  EXPECT_EQ(hash, 12028004040573787202U);
}

TEST(GeneratorTest, KeepsToTheOptions) {
  const GeneratorOptions options{5, 5, {"add", "tanh", "sum"}, {DType::kF16}, 2, 30};
  for (const Program& program : Generated(200, options)) {
    EXPECT_EQ(program.nodes.size(), 5U);
    for (const Node& node : program.nodes)
      EXPECT_THAT(options.ops, testing::Contains(node.op->name));
    for (const Value& value : program.values) {
      EXPECT_EQ(value.dtype, DType::kF16);
      EXPECT_LE(value.layout.rank(), 2);
      EXPECT_LE(ElementCount(value.layout.shape), 30);
    }
  }
}

TEST(GeneratorTest, MakesLongPrograms) {
  for (const Program& program : Generated(3, {.min_ops = 200, .max_ops = 200})) {
    EXPECT_GE(program.nodes.size(), 200U);
  }
}

TEST(GeneratorTest, RefusesOptionsThatAdmitNothing) {
  const auto refused = [](const char* text) {
    return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(text));
  };
  EXPECT_THAT(CheckOptions({.ops = {"sofmax"}}), refused("did you mean 'softmax'?"));
  EXPECT_THAT(CheckOptions({.min_ops = 3, .max_ops = 2}), refused("number of ops"));
  EXPECT_THAT(GenerateProgram(0, 0, {.ops = {"bmm"}, .max_rank = 2}), refused("no valid program"));
}

}  // namespace
}  // namespace stridewise
