#include "proto/wire/text.h"

#include <array>
#include <cstdint>

namespace stridewise::wire {
namespace {

// A row of the Unicode standard's table of well-formed sequences. Later bytes are 0x80 to 0xBF.
struct Sequence {
  uint8_t first_low;
  uint8_t first_high;
  uint8_t second_low;
  uint8_t second_high;
  size_t length;
};

constexpr auto kSequences = std::to_array<Sequence>({
    {0xC2, 0xDF, 0x80, 0xBF, 2},
    {0xE0, 0xE0, 0xA0, 0xBF, 3},
    {0xE1, 0xEC, 0x80, 0xBF, 3},
    {0xED, 0xED, 0x80, 0x9F, 3},
    {0xEE, 0xEF, 0x80, 0xBF, 3},
    {0xF0, 0xF0, 0x90, 0xBF, 4},
    {0xF1, 0xF3, 0x80, 0xBF, 4},
    {0xF4, 0xF4, 0x80, 0x8F, 4},
});

// The bytes in the first character of `text`, which is not empty, or 0 if it is malformed.
size_t CharacterLength(absl::string_view text) {
  const auto within = [&](size_t i, uint8_t low, uint8_t high) {
    return i < text.size() && static_cast<uint8_t>(text[i]) >= low &&
           static_cast<uint8_t>(text[i]) <= high;
  };
  if (within(0, 0, 0x7F)) return 1;
  for (const Sequence& sequence : kSequences) {
    if (!within(0, sequence.first_low, sequence.first_high)) continue;
    if (!within(1, sequence.second_low, sequence.second_high)) return 0;
    for (size_t i = 2; i < sequence.length; ++i) {
      if (!within(i, 0x80, 0xBF)) return 0;
    }
    return sequence.length;
  }
  return 0;
}

}  // namespace

bool IsUtf8(absl::string_view text) {
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string ToUtf8(absl::string_view text, size_t max_bytes) {
  std::string result;
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    const absl::string_view character = length == 0 ? "\uFFFD" : text.substr(0, length);
    if (result.size() + character.size() > max_bytes) return result + "...";
    result.append(character.data(), character.size());
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return result;
}

}  // namespace stridewise::wire
