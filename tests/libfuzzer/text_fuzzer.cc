// The text of a program. One that is accepted must print as text that means the same.
#include <string>

#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "core/program/text/print.h"
#include "tests/libfuzzer/harness.h"

namespace stridewise::libfuzzer {

void Fuzz(absl::string_view bytes) {
  const StopToken stop(Deadline());
  const ParseOptions options{.allocator = &ExactAllocator(), .stop = &stop};
  const absl::StatusOr<Program> program = ParseProgram(bytes, options);
  if (!Accepted(program.status())) return;
  Accepted(BindInputs(*program, {}, {.allocator = &ExactAllocator(), .stop = &stop}).status());

  const std::string printed = PrintProgram(*program);
  const absl::StatusOr<Program> again = ParseProgram(printed, options);
  if (!stop.Check().ok()) return;
  Require(again.ok(), "a printed program parses", printed + again.status().ToString());
  Require(PrintProgram(*again) == printed, "a printed program prints as itself", printed);
}

}  // namespace stridewise::libfuzzer
