// Planted faults, modelled on how real kernels and compilers break.
#pragma once

#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/fuzz/generate/generator.h"
#include "tests/faults/alteration.h"
#include "tests/faults/altered_target.h"

namespace stridewise::faults {

struct Fault {
  absl::string_view name;
  absl::string_view description;
  Alteration alteration;
  // A program that fails under the strict profile once the fault is planted.
  absl::string_view witness;
};

absl::Span<const Fault> AllFaults();

// Aborts if there is none.
const Fault& FaultNamed(absl::string_view name);

// The reference with all of these faults at once.
AlteredTarget Plant(const std::vector<absl::string_view>& names);

// Keeps to the ops and dtypes of the faults' witnesses, so that a short campaign meets the faults.
GeneratorOptions AimedAt(const std::vector<absl::string_view>& names);

}  // namespace stridewise::faults
