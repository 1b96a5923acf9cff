// Correct implementations that differ from the reference, on which the fuzzer must find nothing.
#pragma once

#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/fuzz/profile/profile.h"
#include "tests/faults/alteration.h"

namespace stridewise::faults {

struct Variant {
  absl::string_view name;
  absl::string_view description;
  // The strictest built-in profile whose rules it obeys.
  const Profile* profile;
  std::vector<Alteration> alterations;
  // A program on which its answer is not the reference's.
  absl::string_view witness;
};

absl::Span<const Variant> CorrectVariants();

}  // namespace stridewise::faults
