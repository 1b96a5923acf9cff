// Algebraic rewrites that a target may make, though they change how a result rounds or overflows.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/program/program.h"

namespace stridewise {

// Both sides are programs with one output, whose inputs are the variables, in the same order.
struct Rewrite {
  std::shared_ptr<const Program> from;
  std::shared_ptr<const Program> to;
};

// Reads "exp(a) * exp(b) -> exp(a + b)". Each side is an expression of elementwise ops,
// products and sums. The variables a to d stand for any float tensor or number, k1 and k2 for a
// number alone, and m for a bool tensor.
absl::StatusOr<Rewrite> ParseRewrite(absl::string_view text);

// What `program` becomes under the choices of where to apply `rewrites`, up to `limit` programs.
// Applying them everywhere is among the first. Each has the inputs and outputs of `program`.
std::vector<Program> RewrittenPrograms(const Program& program, absl::Span<const Rewrite> rewrites,
                                       size_t limit);

}  // namespace stridewise
