// A change to what the reference does: a wrong one, to show that the fuzzer is sharp, or one that
// is correct too, to show that it is sound.
#pragma once

#include <variant>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/fuzz/target.h"
#include "tests/faults/kernel.h"
#include "tests/faults/site.h"

namespace stridewise::faults {

// Changes the results of a node that computes.
using KernelEffect = void (*)(const Kernel&);
// Changes the program before it runs, as a compiler's pass does. `site` is a node of it.
using PassEffect = void (*)(const Site& site, Program&);
// Gives what is returned in place of a result of the node, where that is an output of the program.
using OutputEffect = absl::StatusOr<Tensor> (*)(const Site&, const Tensor& output);

struct Alteration {
  // The ops or families that it applies to, separated by spaces.
  absl::string_view ops;
  // Narrows that further, by all that is known before the run.
  bool (*when)(const Site&);
  // An Outcome is the answer to any program that has such a node.
  std::variant<KernelEffect, PassEffect, OutputEffect, Outcome> effect;
};

constexpr bool Always(const Site& /*site*/) { return true; }
inline bool OnFloats(const Site& site) { return site.on_floats(); }
inline bool OnIntegers(const Site& site) { return site.on_integers(); }
template <DType Wanted>
bool On(const Site& site) {
  return site.on(Wanted);
}

}  // namespace stridewise::faults
