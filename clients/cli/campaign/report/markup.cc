#include "clients/cli/campaign/report/markup.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "proto/wire/text.h"

namespace stridewise::cli {

std::string Escape(absl::string_view text) {
  std::string visible;
  for (const char c : wire::ToUtf8(text, std::string::npos)) {
    if (absl::ascii_iscntrl(c) && c != '\n' && c != '\t') {
      absl::StrAppendFormat(&visible, "\\x%02x", c);
    } else {
      visible += c;
    }
  }
  return absl::StrReplaceAll(visible, {{"&", "&amp;"},
                                       {"<", "&lt;"},
                                       {">", "&gt;"},
                                       {"\"", "&quot;"},
                                       {"\uFFFE", "\\ufffe"},
                                       {"\uFFFF", "\\uffff"}});
}

std::string Abridge(absl::string_view text, size_t longest_line) {
  constexpr size_t kLongestText = 8000;
  std::string shown;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(text), '\n')) {
    if (!shown.empty()) shown += '\n';
    if (shown.size() > kLongestText) return shown + "...";
    shown += wire::ToUtf8(line, longest_line);
  }
  return shown;
}

std::string Grouped(int64_t number) {
  std::string text = absl::StrCat(number);
  const int64_t first_digit = number < 0 ? 1 : 0;
  for (int64_t place = std::ssize(text) - 3; place > first_digit; place -= 3)
    text.insert(place, ",");
  return text;
}

std::string Percent(double share) {
  return share >= 1 ? "100%" : absl::StrFormat("%.1f%%", std::min(100 * share, 99.9));
}

}  // namespace stridewise::cli
