// Random programs that are valid here and in PyTorch, and have one right answer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/program/program.h"
#include "core/tensor/dtype.h"

namespace stridewise {

// Changes whenever the same seed, index and options would give another program.
inline constexpr int kGeneratorVersion = 1;

struct GeneratorOptions {
  // The number of ops is drawn from this range. A few more may be needed to keep a program valid.
  int min_ops = 1;
  int max_ops = 10;
  // The ops and the dtypes of data to draw from; empty means all. Masks are bool, indices are i64,
  // and what keeps a program valid (a clone before a view, say) is used regardless.
  std::vector<std::string> ops;
  std::vector<DType> dtypes;
  int max_rank = 8;
  // Bounds every tensor. Most programs stay far below.
  int64_t max_elements = 40'000;
};

// Refuses unknown ops, and limits that are out of range.
absl::Status CheckOptions(const GeneratorOptions& options);

// A pure function of its arguments and kGeneratorVersion, on every platform. Every input has
// `contents`. Fails if CheckOptions does, or if the options admit no program.
absl::StatusOr<Program> GenerateProgram(uint64_t seed, uint64_t index,
                                        const GeneratorOptions& options = {});

}  // namespace stridewise
