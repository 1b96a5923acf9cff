// Python's own functions on numbers and sequences, and those of `math`.
#pragma once

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/program/text/object.h"
#include "core/program/text/tracer.h"

namespace stridewise::text {

struct Builtin {
  absl::string_view name;
  absl::StatusOr<Object> (*call)(Tracer&, absl::Span<const Object>);
  size_t most_arguments = 1;  // The least is 1.
  bool is_also_op = false;
};

// Empty but for kGlobal and kMath.
absl::Span<const Builtin> Builtins(Scope scope);
const Builtin* FindBuiltin(Scope scope, absl::string_view name);

absl::StatusOr<Object> CallBuiltin(Tracer& tracer, const Builtin& builtin,
                                   const Arguments& arguments);

}  // namespace stridewise::text
