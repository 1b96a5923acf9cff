// Makes any text fit to travel. A message whose string is not UTF-8 cannot be parsed at all.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace stridewise::wire {

bool IsUtf8(absl::string_view text);

// `text` with U+FFFD for each byte that is not UTF-8. If that would take more than `max_bytes`, it
// is cut between two characters there, and "..." follows.
std::string ToUtf8(absl::string_view text, size_t max_bytes = size_t{1} << 16U);

}  // namespace stridewise::wire
