// The text of a template. One that is accepted must have an instance, with inputs that suit it.
#include "core/fuzz/templates/user_template.h"
#include "core/program/inputs.h"
#include "tests/libfuzzer/harness.h"

namespace stridewise::libfuzzer {

void Fuzz(absl::string_view bytes) {
  const StopToken stop(Deadline());
  const absl::StatusOr<UserTemplate> parsed = UserTemplate::Parse(
      bytes, {.allocator = &ExactAllocator(), .stop = &stop}, {.max_elements = 4096});
  if (!Accepted(parsed.status())) return;
  const absl::StatusOr<Program> instance = parsed->Generate({.index = bytes.size()});
  if (!Accepted(instance.status())) return;
  const absl::Status bound = BindInputs(*instance).status();
  Require(bound.ok(), "an instance's inputs suit it", bound.message());
}

}  // namespace stridewise::libfuzzer
