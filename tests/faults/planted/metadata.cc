// Faults that return the right elements with the wrong dtype, shape, strides or aliasing.
#include "tests/faults/outputs.h"
#include "tests/faults/planted/kinds.h"

namespace stridewise::faults {
namespace {

absl::StatusOr<Tensor> ReturnContiguousCopy(const Site& /*site*/, const Tensor& y) {
  return CopyAs(y, y.dtype);
}

constexpr Fault kMetadataFaults[] = {
    {"argmax-returns-i32",
     "argmax and argmin return i32.",
     {"argmax argmin", [](const Site& s) { return !s.writes(); },
      [](const Site&, const Tensor& y) { return CopyAs(y, DType::kI32); }},
     "return argmax(input(f32, [3]))"},
    {"0d-operand-promotes",
     "A 0-d f64 operand makes the result f64, as in NumPy.",
     {"add sub mul div",
      [](const Site& s) {
        return s.operand_count() == 2 && s.layout(1).rank() == 0 && !s.writes() &&
               s.value(1).dtype == DType::kF64 && s.result().dtype != DType::kF64;
      },
      [](const Site&, const Tensor& y) { return CopyAs(y, DType::kF64); }},
     "return input(f32, [3]) * input(f64, [])"},
    {"full-reduction-ignores-keepdim",
     "A reduction without dims gives a 0-d result, despite keepdim.",
     {"reductions",
      [](const Site& s) { return s.node().Flag("keepdim") && s.node().Ints("dim").empty(); },
      [](const Site& s, const Tensor& y) -> absl::StatusOr<Tensor> {
        return s.size() == 1 && s.result().layout.rank() > 0 ? CopyInShape(y, {}) : y;
      }},
     "return amax(input(f32, [2, 3]), keepdim=True)"},
    {"0d-where-has-one-dimension",
     "where gives a result of shape [1] for 0-d operands.",
     {"where", [](const Site& s) { return s.result().layout.rank() == 0; },
      [](const Site&, const Tensor& y) { return CopyInShape(y, {1}); }},
     "return where(input(bool, []), input(f32, []), 0.0)"},
    {"cast-loses-memory-order",
     "A cast of a permuted tensor is contiguous.",
     {"to", [](const Site& s) { return !s.node().aliases && IsPermuted(s.layout()); },
      ReturnContiguousCopy},
     "return input(f32, [2, 3]).t().to(f64)"},
    {"returned-expand-is-a-copy",
     "An expanded tensor is made contiguous when it is returned.",
     {"expand broadcast_to", [](const Site& s) { return IsBroadcast(s.result().layout); },
      ReturnContiguousCopy},
     "return input(f32, [1, 3]).expand(2, 3)"},
};

}  // namespace

absl::Span<const Fault> MetadataFaults() { return kMetadataFaults; }

}  // namespace stridewise::faults
