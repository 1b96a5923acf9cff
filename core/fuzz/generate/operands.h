// The tensors among a generated call's arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "core/fuzz/generate/guess.h"

namespace stridewise {

// How an idiom ties a call's operands.
enum class Tie : uint8_t {
  kNone,
  kRepeated,  // They are all one tensor.
  kReused,    // They are in use already, if there are such.
};

struct Wish {
  ValueId wanted{};  // What the call is to produce.
  absl::Span<const ValueId> reusable;
  Tie tie = Tie::kNone;
};

// Each operand is one of `wish.reusable`, or a new value of the draft.
class OperandDrawer {
 public:
  // `requantizes`: the call names the scale and zero point of its result.
  OperandDrawer(const Guess& guess, const Wish& wish, bool requantizes, const Setting& setting,
                Template& draft);

  // For the `param`th parameter, whose rank the outline has.
  ValueId Draw(size_t param);
  ValueIds DrawList(size_t param, Range count);

 private:
  DType DataDType(int rank);
  Quantization DataQuantization(DType dtype);
  ValueId Data(size_t param, int rank);
  std::optional<ValueId> Reused(DType dtype, int rank, const Quantization& quantization);
  ValueId New(size_t param, DType dtype, int rank, const Quantization& quantization = {});
  void Align(size_t param, Shape& shape);

  const Guess& guess_;
  const Wish& wish_;
  const Setting& setting_;
  Random& random_;
  Template& draft_;
  bool requantizes_;

  std::optional<ValueId> first_;  // Of the data.
  // In a call that mixes dtypes, the operands to draw before the one that has the guessed dtype.
  std::optional<int> until_unmixed_;
  uint32_t covered_ = 0;  // Bit d: some operand has the result's dth size from the end.
};

}  // namespace stridewise
