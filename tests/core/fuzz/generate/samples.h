// Programs for the generator's tests to look at.
#pragma once

#include <cstdint>
#include <vector>

#include "core/fuzz/generate/generator.h"

namespace stridewise {

inline std::vector<Program> Generated(uint64_t count, const GeneratorOptions& options = {}) {
  const Generator generator = Generator::Make(options).value();
  std::vector<Program> programs;
  programs.reserve(count);
  for (uint64_t i = 0; i < count; ++i) programs.push_back(generator.Generate({1, i}).value());
  return programs;
}

}  // namespace stridewise
