#include "server/program_wire.h"

#include "core/fuzz/generate/generator.h"
#include "core/program/text/print.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

TEST(ProgramWireTest, GeneratedProgramsSurviveAsNodes) {
  for (uint64_t index = 0; index < 1000; ++index) {
    ASSERT_OK_AND_ASSIGN(const Program program, GenerateProgram(7, index, {.max_elements = 100}));
    const std::string text = PrintProgram(program);
    SCOPED_TRACE(text);
    std::vector<BufferPtr> storages;
    storages.reserve(program.inputs.size());
    for (const Input& input : program.inputs) storages.push_back(input.spec.contents);
    ASSERT_OK_AND_ASSIGN(const Program decoded, DecodeGraph(EncodeGraph(program), storages));
    ASSERT_EQ(PrintProgram(decoded), text);
  }
}

}  // namespace
}  // namespace stridewise
