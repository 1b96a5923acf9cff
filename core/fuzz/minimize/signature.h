// What a minimized program says about its bug.
#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "core/fuzz/judge.h"
#include "core/fuzz/minimize/kinds.h"
#include "core/fuzz/minimize/symptom.h"
#include "core/fuzz/minimize/traits.h"
#include "core/program/program.h"

namespace stridewise::minimize {

struct Trigger {
  Program program;
  Symptom symptom;
  Scopes scopes;
  // Those of `program`, if it was minimized to the end. Otherwise they may be there by chance.
  std::optional<Traits> traits;
};

// "wrong_result in sum on f32 with a gapped input, 8 or more elements", then ": " and any gist.
std::string SignatureOf(const Trigger& trigger);

// Eight hex digits, the same on every platform.
std::string IdOf(absl::string_view signature);

// The trigger of a stored finding, if `signature` is just what this release would say of `program`.
std::optional<Trigger> TriggerOfSigned(const Program& program, Verdict verdict,
                                       absl::string_view signature);

}  // namespace stridewise::minimize
