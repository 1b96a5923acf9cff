// Changes programs and templates word by word.
#include <array>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/ops/op.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace stridewise::libfuzzer {
namespace {

constexpr auto kOperands = std::to_array<absl::string_view>({"0",
                                                             "1",
                                                             "2",
                                                             "-1",
                                                             "-2",
                                                             "64",
                                                             "65",
                                                             "2**31",
                                                             "2**32",
                                                             "2**55",
                                                             "2**62",
                                                             "(2**63 - 1)",
                                                             "(-2**63)",
                                                             "(2**64 - 1)",
                                                             "0.5",
                                                             "1e308",
                                                             "inf",
                                                             "nan",
                                                             "None",
                                                             "True",
                                                             "[]",
                                                             "()",
                                                             "[0]",
                                                             "[-1, 1]",
                                                             "[2**62, 2**62]",
                                                             "...",
                                                             "'a'",
                                                             "{}",
                                                             "range(3)",
                                                             "input(f32, [])",
                                                             "input(i64, [0, 2])",
                                                             "input(bool, [2, 1, 2, 2])",
                                                             "input(qu8, [2], scale=1.0)"});

std::vector<absl::string_view> WordsOf(absl::string_view text) {
  std::vector<absl::string_view> words;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    while (end < text.size() && (absl::ascii_isalnum(text[end]) || text[end] == '_')) ++end;
    if (end > begin) words.push_back(text.substr(begin, end - begin));
  }
  return words;
}

// Replaces a name or a number, or adds an argument after it. Unlike most changes of bytes, that
// leaves the syntax whole, and so reaches the evaluator and the ops' rules.
std::string WithWordChanged(absl::string_view text, std::minstd_rand& random) {
  const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
  const std::vector<absl::string_view> words = WordsOf(text);
  if (words.empty()) return std::string(text);
  const absl::string_view old = pick(words);
  const size_t at = old.data() - text.data();
  const absl::string_view rest = text.substr(at + old.size());
  std::string word(random() % 2 == 0 ? pick(kOperands) : pick(words));
  if (random() % 8 == 0) word = pick(kDTypes).name;
  if (!rest.empty() && rest[0] == '(') {
    word = pick(AllOps())->name;
  } else if (random() % 4 == 0) {
    word = absl::StrCat(old, ", ", word);
  }
  return absl::StrCat(text.substr(0, at), word, rest);
}

}  // namespace
}  // namespace stridewise::libfuzzer

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 3 == 0) return LLVMFuzzerMutate(data, size, max_size);
  char* text = reinterpret_cast<char*>(data);
  return stridewise::libfuzzer::WithWordChanged({text, size}, random).copy(text, max_size);
}
