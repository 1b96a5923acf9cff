// A checked, straight-line chain of tensor ops. Only ProgramBuilder makes one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/ops/call.h"
#include "core/tensor/allocator.h"
#include "core/tensor/dtype.h"
#include "core/tensor/layout.h"
#include "core/tensor/quantization.h"
#include "core/tensor/scalar.h"

namespace stridewise {

// A view of a storage. What it holds depends on the writes that came before it is read.
struct Value {
  DType dtype = DType::kF32;
  Layout layout;
  int storage = 0;  // Indexes Program::storage_bytes.
  Quantization quantization;
};

// A tensor that the caller may supply, and where its values come from if the caller does not.
struct InputSpec {
  std::string name;  // An identifier, unique among the inputs.
  DType dtype = DType::kF32;
  Layout layout;
  // The earlier input, by position, whose storage this one is a view of (`base=`).
  std::optional<int> base;
  // The whole storage, from `data=` or `storage=`. Shared between copies and never written.
  BufferPtr contents;
  // Without contents, values are drawn from [low, high), and are nonzero with chance `density`.
  // With or without them, `density` makes the input sparse.
  std::optional<Scalar> low;
  std::optional<Scalar> high;
  std::optional<double> density;
  // Of a quantized input, whose contents, `low` and `high` are stored integers.
  Quantization quantization;
  // If set, the input is given as the SparseMatrix::entries of this many, not as its storage.
  std::optional<int64_t> entries;
};

struct Input {
  InputSpec spec;
  ValueId value{};
};

enum class WriteMode : uint8_t {
  kNone,     // Results are views, or fill new storages.
  kInPlace,  // op_(x, ...): the result is x.
  kOut,  // op(..., out=): the results are `Node::out`, or new storages where those were resized.
};

// Unless `aliases` is set, running a node means: read all operands; compute each result i,
// logically, as result_dtypes[i]; cast it to the dtype of results[i]; and store it through that
// value's layout. A new storage is dense, so its result covers all of it.
struct Node : Call {
  WriteMode write = WriteMode::kNone;
  ValueIds out;  // The `out=` tensors as given.
  ValueIds results;
  absl::InlinedVector<DType, 2> result_dtypes;
  // What the operands that carry data (not masks or indices) are cast to first: the promoted dtype,
  // or a reduction's `dtype=`. Arithmetic is then done in its ArithmeticDType, or in f32 if it is
  // quantized.
  DType operand_dtype = DType::kF32;
  // The results are views of an operand, and there is nothing to compute.
  bool aliases = false;
  // "file:line:column" in the text that the node came from, or empty. Starts run-time errors.
  std::string origin;
};

// An output that is zero wherever a sparse input, or its transpose, has no entry.
struct SparseOutput {
  int output = 0;
  int input = 0;
  bool transposed = false;
};

struct Program {
  std::vector<int64_t> storage_bytes;
  std::vector<Value> values;
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  ValueIds outputs;  // Read after the last node.
  // Whether outputs should stay sparse where they can: see Executable::sparse_outputs.
  bool keeps_outputs_sparse = false;

  const Value& operator[](ValueId id) const { return values[static_cast<size_t>(id)]; }
};

// Of the inputs whose contents the program carries.
inline int64_t BytesOfContents(const Program& program) {
  int64_t bytes = 0;
  for (const Input& input : program.inputs) {
    if (input.spec.contents != nullptr) bytes += input.spec.contents->size();
  }
  return bytes;
}

// Of the storages of the outputs. One that several outputs share counts for each.
inline int64_t BytesOfOutputs(const Program& program) {
  int64_t bytes = 0;
  for (const ValueId output : program.outputs) {
    bytes = std::min(bytes + program.storage_bytes[program[output].storage], kMaxElements);
  }
  return bytes;
}

}  // namespace stridewise
