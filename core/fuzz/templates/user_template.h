// A user's own op chain, with sizes, dtypes, strides and values left for the fuzzer to choose.
#pragma once

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/fuzz/generate/generator.h"
#include "core/fuzz/probe.h"
#include "core/program/program.h"
#include "core/program/text/parse.h"

namespace stridewise {

// Thread-safe, and cheap to copy.
class UserTemplate {
 public:
  // Refuses faults in the text, and a template that nothing satisfies, naming the constraints that
  // conflict. Of `options`, the bounds and weights of sizes, `dtypes` and `support` apply;
  // `max_elements` only if it is not the default. Nothing in `parse_options` need outlive the call.
  static absl::StatusOr<UserTemplate> Parse(absl::string_view text,
                                            const ParseOptions& parse_options = {},
                                            const GeneratorOptions& options = {});

  // A pure function of `key`, the text, the options and kGeneratorVersion. The program has exactly
  // the template's ops, and each input has `contents` or a `base`.
  absl::StatusOr<Program> Generate(const ProgramKey& key) const;

  // The smallest instance found that still fails, starting from that of `key`, which does.
  absl::StatusOr<Program> Shrink(const ProgramKey& key, FirstFailing first_failing) const;

 private:
  struct State;

  explicit UserTemplate(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace stridewise
