#include "core/plan/sharing.h"

#include <algorithm>
#include <limits>

namespace stridewise {
namespace {

constexpr int kMostCostPerKernel = 300;
constexpr int64_t kLargeBytes = int64_t{1} << 18U;
constexpr TermId kNoOwner = -1;
constexpr TermId kManyOwners = -2;

// What inlining a term brings with it.
struct Subtree {
  int cost = 0;  // Saturates just above kCheapToRecompute.
  bool has_temporary = false;
  // The next update that replaces a large storage which it reads, and that storage's size.
  TermId replaced_by = std::numeric_limits<TermId>::max();
  int64_t replaced_bytes = 0;
};

std::vector<Subtree> DescribeSubtrees(const Graph& graph, const std::vector<bool>& stored) {
  std::vector<Subtree> subtrees(graph.size());
  for (TermId id = graph.size() - 1; id >= 0; --id) {
    if (!ReplacesLargeBase(graph, graph[id])) continue;
    subtrees[graph[id].operands[0]] = {.replaced_by = id, .replaced_bytes = graph[id].bytes()};
  }
  for (TermId id = 0; id < graph.size(); ++id) {
    Subtree& subtree = subtrees[id];
    subtree.has_temporary = stored[id] && IsLargeTemporary(graph[id]);
    if (stored[id]) continue;
    subtree.cost = OwnCost(graph[id]);
    for (const TermId operand : graph[id].operands) {
      const Subtree& below = subtrees[operand];
      subtree.cost = std::min(subtree.cost + below.cost, kCheapToRecompute + 1);
      subtree.has_temporary |= below.has_temporary;
      if (below.replaced_by < id || below.replaced_by >= subtree.replaced_by) continue;
      subtree.replaced_by = below.replaced_by;
      subtree.replaced_bytes = below.replaced_bytes;
    }
  }
  return subtrees;
}

// What a stored term's kernel has taken in so far.
struct Intake {
  int cost = 0;
  int temporaries = 0;
};

}  // namespace

int OwnCost(const Term& term) {
  if (term.kind == TermKind::kReduce) return kCheapToRecompute + 1;
  if (term.kind == TermKind::kConstant) return 0;
  return term.kind == TermKind::kMap ? std::max(Cost(term.primitive, term.dtype), 1) : 1;
}

bool IsLargeTemporary(const Term& term) {
  return term.kind != TermKind::kInput && term.bytes() >= kLargeBytes;
}

bool ReplacesLargeBase(const Graph& graph, const Term& term) {
  return term.kind == TermKind::kUpdate && term.bytes() >= kLargeBytes && !CoversBase(graph, term);
}

std::vector<bool> StoreShared(const Graph& graph, const std::vector<TermId>& results,
                              std::vector<bool> stored) {
  const std::vector<Subtree> subtrees = DescribeSubtrees(graph, stored);
  // A term's owner is the stored term whose kernel it is inlined into.
  std::vector<TermId> owners(graph.size(), kNoOwner);
  std::vector<Intake> intakes(graph.size());
  const auto should_store = [&](TermId id, TermId owner) {
    const Subtree& subtree = subtrees[id];
    const bool is_delayed_past_write = (owner == kManyOwners || owner > subtree.replaced_by) &&
                                       graph[id].bytes() <= subtree.replaced_bytes / 4;
    if (is_delayed_past_write) return true;
    if (owner == kManyOwners) return subtree.cost > kCheapToRecompute;
    Intake& intake = intakes[owner];
    intake.cost += OwnCost(graph[id]);
    return intake.cost > kMostCostPerKernel ||
           (subtree.has_temporary && intake.temporaries + 1 >= kMostLargeTemporaries);
  };
  for (const TermId result : results) owners[result] = result;
  for (TermId id = graph.size() - 1; id >= 0; --id) {
    const Term& term = graph[id];
    TermId owner = owners[id];
    if (owner == kNoOwner) continue;
    // A view is free, so its source is the one to store.
    if (!stored[id] && !term.operands.empty() && AsStrided(graph, id).source == id) {
      stored[id] = should_store(id, owner);
    }
    if (stored[id]) {
      if (owner >= 0 && owner != id && IsLargeTemporary(term)) ++intakes[owner].temporaries;
      owner = id;
    }
    for (const TermId operand : term.operands) {
      TermId& theirs = owners[operand];
      theirs = theirs == kNoOwner || theirs == owner ? owner : kManyOwners;
    }
  }
  return stored;
}

}  // namespace stridewise
