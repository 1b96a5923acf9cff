// A template's text, parsed once for all its instances.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/fuzz/generate/options.h"
#include "core/program/text/parse.h"
#include "core/program/text/source.h"
#include "core/program/text/syntax.h"

namespace stridewise::templates {

// What holds whatever a template's ranges say. The second counts the storages of all inputs, and
// keeps an instance within what a program's text may list.
inline constexpr int64_t kMaxInstanceElements = int64_t{1} << 24U;
inline constexpr int64_t kMaxInputElements = 3'000'000;
// Of the calls of `dim`, and of those of `one_of`, that one instance makes.
inline constexpr int kMaxOpenCalls = 256;

struct Script {
  text::Source source;
  text::Block block;
  ParseOptions parse_options;
  GeneratorOptions options;
  // Of any tensor, by the limit above, the options and the profile.
  int64_t max_elements = kMaxInstanceElements;
  // The variable that a call is assigned to, by the call's position.
  std::map<text::Position, std::string> names;
};

absl::StatusOr<std::unique_ptr<const Script>> ReadScript(absl::string_view text,
                                                         const std::string& file_name,
                                                         const GeneratorOptions& options);

}  // namespace stridewise::templates
