// The figures of a run, each beside its target.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace stridewise::bench {

class Scoreboard {
 public:
  // Values are printed with `decimals` digits after the point.
  void AtLeast(absl::string_view figure, double value, double target, int decimals = 0);
  void AtMost(absl::string_view figure, double value, double target, int decimals = 0);
  // A figure without a target.
  void Note(absl::string_view figure, absl::string_view value);
  void NotRun(absl::string_view figure, absl::string_view missing_flag);

  bool has_miss() const { return has_miss_; }
  void Print() const;

 private:
  void Add(absl::string_view figure, double value, absl::string_view relation, double target,
           int decimals, bool met);

  std::vector<std::string> lines_;
  bool has_miss_ = false;
};

}  // namespace stridewise::bench
