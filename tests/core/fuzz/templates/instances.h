// Instances of templates, and what is in them.
#pragma once

#include <string>
#include <vector>

#include "core/fuzz/templates/user_template.h"
#include "core/tensor/tensor.h"
#include "tests/status_matchers.h"

namespace stridewise {

inline absl::StatusOr<UserTemplate> TemplateOf(const std::string& text,
                                               const GeneratorOptions& options = {}) {
  return UserTemplate::Parse(text, {.file_name = "t.sw"}, options);
}

// Fails the test, and gives fewer, if some cannot be had.
inline std::vector<Program> InstancesOf(const std::string& text, uint64_t count,
                                        const GeneratorOptions& options = {}) {
  std::vector<Program> programs;
  const absl::StatusOr<UserTemplate> parsed = TemplateOf(text, options);
  EXPECT_THAT(parsed, IsOk()) << text;
  for (uint64_t i = 0; parsed.ok() && i < count; ++i) {
    absl::StatusOr<Program> program = parsed->Generate({.seed = 1, .index = i});
    EXPECT_THAT(program, IsOk()) << text;
    if (program.ok()) programs.push_back(*std::move(program));
  }
  return programs;
}

inline const Dims& InputShape(const Program& program, size_t input = 0) {
  return program.inputs[input].spec.layout.shape;
}

inline std::vector<double> InputValues(const Program& program, size_t input = 0) {
  const InputSpec& spec = program.inputs[input].spec;
  std::vector<double> values;
  for (const Scalar value : ReadElements({spec.dtype, spec.layout, spec.contents})) {
    values.push_back(value.ToDouble());
  }
  return values;
}

}  // namespace stridewise
