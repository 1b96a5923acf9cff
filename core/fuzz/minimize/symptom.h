// The way in which a program fails.
#pragma once

#include <string>

#include "core/fuzz/judge.h"

namespace stridewise::minimize {

struct Symptom {
  Verdict verdict = Verdict::kPass;
  // The start of the message, less what depends on the program: numbers, lists, paths, and the
  // names of ops and dtypes. Empty for a wrong element and for a hang.
  std::string gist;

  friend bool operator==(const Symptom&, const Symptom&) = default;
};

Symptom SymptomOf(const Judgement& judgement);

}  // namespace stridewise::minimize
