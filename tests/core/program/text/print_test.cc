#include "core/program/text/print.h"

#include <string>
#include <vector>

#include "core/fuzz/generate/generator.h"
#include "core/program/builder.h"
#include "core/program/text/parse.h"
#include "core/tensor/tensor.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

std::string Reprinted(const std::string& text) {
  const absl::StatusOr<Program> program = ParseProgram(text);
  return program.ok() ? PrintProgram(*program) : program.status().ToString();
}

TEST(PrintTest, LeavesPlainTextAsItIs) {
  for (const char* text : {
           "x = input(f16, [5], data=[0.1, -0.0, nan, -inf, 6e-08])\nreturn x\n",
           "x = input(i64, [2], data=[-9223372036854775808, 9223372036854775807])\nreturn x, x\n",
           "x = input(bool, [], data=[True])\nreturn ()\n",
           "x = input(u8, [2], strides=[2], offset=1, data=[1, 2])\nreturn x\n",
           "x = input(u8, [2], strides=[2], storage=[1, 9, 2])\nreturn x\n",
           "x = input(u8, [2], storage=[1, 2, 0])\nreturn x\n",
           "x = input(u8, [2, 2], strides=[1, 1], storage=[1, 2, 3])\nreturn x\n",
           "x = input(f64, [4, 4], low=1, high=2.5, density=0.5)\nreturn x\n",
           "x = input(f64, [4, 4])\ny = input(f64, [2], offset=3, base=x)\nreturn y\n",
           "t0 = input(f32, [2])\nt1, = chunk(t0, 1)\nreturn t1\n",
           "x = input(f32, [0])\nunbind(x)\nreturn x\n",
           "x = input(f32, [2])\nsilu(x, inplace=True)\ntorch.ops.aten.gelu_(x)\nreturn x\n",
           ("t0 = ones([2])\nt1 = ones([0])\nt2 = arange(0)\n"
            "max(t0, 0, out=(t1, t2))\nreturn t1, t2\n"),
       }) {
    EXPECT_EQ(Reprinted(text), text);
  }
}

TEST(PrintTest, RenamesAnInputThatWouldHideAnOp) {
  EXPECT_EQ(Reprinted("t = input(f32, [2])\nreturn t.t()"),
            "t_ = input(f32, [2])\nt0 = t(t_)\nreturn t0\n");
}

std::vector<Scalar> StorageOf(const InputSpec& spec) {
  if (spec.base) return {};
  const Layout whole = ContiguousLayout({spec.contents->size() / SizeOf(spec.dtype)});
  return ReadElements({spec.dtype, whole, spec.contents});
}

void ExpectSameProgram(const Program& a, const Program& b) {
  EXPECT_EQ(a.storage_bytes, b.storage_bytes);
  ASSERT_EQ(a.inputs.size(), b.inputs.size());
  for (size_t i = 0; i < a.inputs.size(); ++i) {
    EXPECT_TRUE(a.inputs[i].spec.layout == b.inputs[i].spec.layout) << "input " << i;
    EXPECT_EQ(a.inputs[i].spec.base, b.inputs[i].spec.base) << "input " << i;
    EXPECT_TRUE(StorageOf(a.inputs[i].spec) == StorageOf(b.inputs[i].spec)) << "input " << i;
  }
  ASSERT_EQ(a.nodes.size(), b.nodes.size());
  for (size_t i = 0; i < a.nodes.size(); ++i) {
    const Node& x = a.nodes[i];
    const Node& y = b.nodes[i];
    EXPECT_TRUE(x.op == y.op && x.args == y.args && x.write == y.write && x.out == y.out)
        << "node " << i;
  }
  EXPECT_TRUE(a.outputs == b.outputs);
}

TEST(PrintTest, GeneratedProgramsReadBackTheSame) {
  for (uint64_t index = 0; index < 500; ++index) {
    ASSERT_OK_AND_ASSIGN(const Program generated, GenerateProgram(1, index, {.max_elements = 200}));
    const std::string text = PrintProgram(generated);
    SCOPED_TRACE(text);
    ASSERT_OK_AND_ASSIGN(const Program parsed, ParseProgram(text));
    // Text declares its inputs first, and so numbers values as Rebuild does.
    std::vector<InputSpec> inputs;
    inputs.reserve(generated.inputs.size());
    for (const Input& input : generated.inputs) inputs.push_back(input.spec);
    ASSERT_OK_AND_ASSIGN(const Program renumbered, Rebuild(generated, inputs));
    ExpectSameProgram(renumbered, parsed);
  }
}

}  // namespace
}  // namespace stridewise
