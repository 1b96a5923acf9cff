#include "core/fuzz/profile/op_names.h"

#include "absl/strings/strip.h"
#include "core/ops/spelling.h"
#include "core/status/macros.h"

namespace stridewise {

absl::StatusOr<std::vector<const Op*>> OpsCalled(const std::string& name) {
  const absl::Span<const Op* const> overloads = FindOps(absl::StripSuffix(name, "_"));
  if (!overloads.empty()) return std::vector(overloads.begin(), overloads.end());
  const absl::string_view family = absl::StripPrefix(name, "family:");
  std::vector<const Op*> members;
  for (const Op* op : AllOps()) {
    if (FamilyName(*op) == family) members.push_back(op);
  }
  if (!members.empty()) return members;
  std::vector<std::string> known = OpNames();
  for (const Op* op : AllOps()) known.emplace_back(FamilyName(*op));
  return Invalid("unknown op '", name, "'", SuggestName(family, known));
}

}  // namespace stridewise
