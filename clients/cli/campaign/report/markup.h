// Text inside XML and HTML, and quantities as both show them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace stridewise::cli {

// Fit for an element's text or a quoted attribute. What XML 1.0 cannot hold is spelled out, as in
// "\x1b", and bytes that are not UTF-8 become U+FFFD.
std::string Escape(absl::string_view text);

// `text` with its long lines, and its end if it is long, cut off and marked by "...".
std::string Abridge(absl::string_view text, size_t longest_line = 400);

// "12,345".
std::string Grouped(int64_t number);
// "97.6%". Only all is "100%".
std::string Percent(double share);

}  // namespace stridewise::cli
