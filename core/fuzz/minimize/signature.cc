#include "core/fuzz/minimize/signature.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/ops/op.h"

namespace stridewise::minimize {
namespace {

// One name for each meaning: broadcast_to is expand, and max has three.
std::string PlainName(const Op& op) {
  const absl::Span<const Op* const> all = AllOps();
  const Op* first = *std::find_if(all.begin(), all.end(),
                                  [&](const Op* other) { return other->code == op.code; });
  const bool locates =
      op.code == OpCode(ReductionOp::kMaxDim) || op.code == OpCode(ReductionOp::kMinDim);
  const bool retypes = op.code == OpCode(ViewOp::kViewDType);
  return absl::StrCat(first->name, locates ? ".dim" : "", retypes ? ".dtype" : "");
}

std::string OpsText(const Trigger& trigger) {
  std::vector<std::string> labels;
  for (const Node& node : trigger.program.nodes) {
    const auto scope = trigger.scopes.find(node.op->code);
    std::string label = scope == trigger.scopes.end() ? PlainName(*node.op) : scope->second->label;
    // How many ops of a kind are left is chance. Two of one name are not.
    if (std::count(labels.begin(), labels.end(), label) < (scope == trigger.scopes.end() ? 2 : 1)) {
      labels.push_back(std::move(label));
    }
  }
  return labels.empty() ? "no op" : absl::StrJoin(labels, ", ");
}

}  // namespace

std::string SignatureOf(const Trigger& trigger) {
  std::string text = absl::StrCat(Name(trigger.symptom.verdict), " in ", OpsText(trigger));
  if (trigger.traits) {
    const std::vector<std::string> parts = Describe(*trigger.traits);
    absl::StrAppend(&text, " on ", parts[0], parts.size() > 1 ? " with " : "",
                    absl::StrJoin(parts.begin() + 1, parts.end(), ", "));
  }
  if (!trigger.symptom.gist.empty()) absl::StrAppend(&text, ": ", trigger.symptom.gist);
  return text;
}

// FNV-1a.
std::string IdOf(absl::string_view signature) {
  uint32_t hash = 0x811C9DC5U;
  for (const char c : signature) hash = (hash ^ static_cast<uint8_t>(c)) * 0x01000193U;
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad8));
}

std::optional<Trigger> TriggerOfSigned(const Program& program, Verdict verdict,
                                       absl::string_view signature) {
  const std::pair<absl::string_view, absl::string_view> halves =
      absl::StrSplit(signature, absl::MaxSplits(": ", 1));
  Trigger trigger{program, {verdict, std::string(halves.second)}};
  if (verdict != Verdict::kHang) trigger.traits = TraitsOf(program);
  const absl::string_view ops = halves.first.substr(0, halves.first.find(" on "));
  const std::vector<absl::string_view> words = absl::StrSplit(ops, absl::ByAnyChar(", "));
  for (const Node& node : program.nodes) {
    if (std::find(words.begin(), words.end(), PlainName(*node.op)) != words.end()) continue;
    const auto* kind = std::find_if(Kinds().begin(), Kinds().end(), [&](const Kind& each) {
      return each.has(node) && absl::StrContains(ops, each.label);
    });
    if (kind != Kinds().end()) trigger.scopes[node.op->code] = kind;
  }
  // Minimizing may have run out of budget. That is dear to repeat for several ops, whose traits
  // take no part in explaining a failure.
  if (program.nodes.size() > 1 && SignatureOf(trigger) != signature) trigger.traits.reset();
  if (SignatureOf(trigger) != signature) return std::nullopt;
  return trigger;
}

}  // namespace stridewise::minimize
