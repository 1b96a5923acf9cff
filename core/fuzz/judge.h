// Decides whether a target's answer is one that a correct implementation could give.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/fuzz/profile/profile.h"
#include "core/fuzz/target.h"
#include "core/fuzz/tightness.h"
#include "core/fuzz/wrong_map.h"
#include "core/status/stop.h"
#include "core/tensor/allocator.h"

namespace stridewise {

enum class Verdict : uint8_t {
  kPass,
  kWrongResult,    // A value outside its interval, or a result where an error was due.
  kWrongMetadata,  // The number of outputs, or a dtype, shape, stride or alias.
  kError,          // An error where a result was due.
  kCrash,
  kHang,
  kUnsupported
};

// "pass", "wrong_result" and so on.
const char* Name(Verdict verdict);

// True for all but kPass and kUnsupported.
bool IsFailure(Verdict verdict);

// The values that an element may have: those from `low` to `high`, where -0.0 is less than 0.0.
struct AcceptedValues {
  DType dtype = DType::kF32;
  std::optional<Scalar> low;  // Neither end is set if only NaN is right.
  std::optional<Scalar> high;
  bool nan = false;
};

// An element that no correct implementation gives.
struct BadElement {
  // Either an output and the element's index in it, or an input and its place in that storage.
  bool in_input_storage = false;
  int position = 0;
  Dims index;
  // As Python spells numbers: "0.25", and "[0.2499, 0.24995] or nan".
  std::string actual;
  std::string accepted;
  std::optional<AcceptedValues> values;  // Unless it is wrong only in relation to other elements.
};

struct Judgement {
  Verdict verdict = Verdict::kPass;
  std::string message;  // One line for a person; empty on a pass.
  std::optional<BadElement> first_bad;
  int64_t bad_elements = 0;
  // How sharp the check was. Empty if no element was judged.
  Tightness tightness;
  std::optional<WrongMap> wrong_map;  // Of the tensor that holds `first_bad`.
  // Whether every wrong element is so near its interval that a reader might take it for rounding.
  bool is_subtle = false;
};

// A wrong result passes if the program gives it under the profile's rewrites.
//
// Any answer gets a verdict, provided that its tensors fit their buffers. The only errors are those
// of `stop`, and of `allocator`, which the intervals come from.
absl::StatusOr<Judgement> Judge(const Trial& trial, const Answer& answer, const Profile& profile,
                                Allocator& allocator = DefaultAllocator(),
                                const StopToken& stop = StopToken::Never());

}  // namespace stridewise
