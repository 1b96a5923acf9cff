#include "core/ops/spelling.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/ops/op.h"

namespace stridewise {
namespace {

// Longer names are nobody's typo, and would cost quadratic time.
constexpr size_t kMaxNameLength = 64;

// Insertions, deletions, substitutions and swaps of neighbours. Case does not count.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
  };
  std::vector<size_t> table((a.size() + 1) * (b.size() + 1));
  const auto edits = [&](size_t i, size_t j) -> size_t& { return table[(i * (b.size() + 1)) + j]; };
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        edits(i, j) = i + j;
        continue;
      }
      edits(i, j) = std::min(
          {edits(i - 1, j) + 1, edits(i, j - 1) + 1, edits(i - 1, j - 1) + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        edits(i, j) = std::min(edits(i, j), edits(i - 2, j - 2) + 1);
      }
    }
  }
  return edits(a.size(), b.size());
}

std::vector<std::string> ListOpNames() {
  std::set<std::string> names;
  const auto add = [&](absl::string_view name) {
    for (const Op* op : FindOps(name)) {
      if (!op->Has(kOnlyInPlace)) names.emplace(name);
      if (op->Has(kInPlaceForm)) names.insert(absl::StrCat(name, "_"));
    }
  };
  for (const Op* op : AllOps()) add(op->name);
  for (const OpAlias& alias : OpAliases()) add(alias.alias);
  return {names.begin(), names.end()};
}

}  // namespace

std::string SuggestName(absl::string_view name, absl::Span<const std::string> candidates) {
  if (name.size() > kMaxNameLength) return "";
  const std::string* best = nullptr;
  size_t fewest = std::max<size_t>(name.size() / 3, 1) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kMaxNameLength) continue;
    if (const size_t edits = EditDistance(name, candidate); edits < fewest) {
      fewest = edits;
      best = &candidate;
    }
  }
  return best == nullptr ? "" : absl::StrCat("; did you mean '", *best, "'?");
}

const std::vector<std::string>& OpNames() {
  static const auto* const kNames = new std::vector<std::string>(ListOpNames());
  return *kNames;
}

}  // namespace stridewise
