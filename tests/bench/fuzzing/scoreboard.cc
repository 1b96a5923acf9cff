#include "tests/bench/fuzzing/scoreboard.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace stridewise::bench {

void Scoreboard::AtLeast(absl::string_view figure, double value, double target, int decimals) {
  Add(figure, value, ">=", target, decimals, value >= target);
}

void Scoreboard::AtMost(absl::string_view figure, double value, double target, int decimals) {
  Add(figure, value, "<=", target, decimals, value <= target);
}

void Scoreboard::Note(absl::string_view figure, absl::string_view value) {
  lines_.push_back(absl::StrFormat("%-74s %9s", figure, value));
}

void Scoreboard::NotRun(absl::string_view figure, absl::string_view missing_flag) {
  Note(figure, absl::StrCat("  not run: needs ", missing_flag));
}

void Scoreboard::Add(absl::string_view figure, double value, absl::string_view relation,
                     double target, int decimals, bool met) {
  lines_.push_back(absl::StrFormat("%-74s %9.*f  %s %-7g %s", figure, decimals, value, relation,
                                   target, met ? "ok" : "MISS"));
  has_miss_ |= !met;
}

void Scoreboard::Print() const {
  absl::PrintF("\n%-74s %9s  %s\n", "figure", "measured", "target");
  for (const std::string& line : lines_) absl::PrintF("%s\n", line);
}

}  // namespace stridewise::bench
