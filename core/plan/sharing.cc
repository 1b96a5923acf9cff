#include "core/plan/sharing.h"

#include <algorithm>

namespace stridewise {
namespace {

constexpr int kMostTermsPerKernel = 200;
constexpr TermId kNoOwner = -1;
constexpr TermId kManyOwners = -2;

}  // namespace

int OwnCost(const Term& term) {
  if (term.kind == TermKind::kReduce) return kCheapToRecompute + 1;
  if (term.kind == TermKind::kConstant) return 0;
  return term.kind == TermKind::kMap ? std::max(Cost(term.primitive), 1) : 1;
}

std::vector<bool> StoreShared(const Graph& graph, const std::vector<TermId>& results,
                              std::vector<bool> stored) {
  std::vector<int> costs(graph.size());
  for (TermId id = 0; id < graph.size(); ++id) {
    int cost = OwnCost(graph[id]);
    for (const TermId operand : graph[id].operands) cost += stored[operand] ? 0 : costs[operand];
    costs[id] = std::min(cost, kCheapToRecompute + 1);
  }
  // A term's owner is the stored term whose kernel it is inlined into.
  std::vector<TermId> owners(graph.size(), kNoOwner);
  std::vector<int> owned(graph.size());
  for (const TermId result : results) owners[result] = result;
  for (TermId id = graph.size() - 1; id >= 0; --id) {
    const Term& term = graph[id];
    TermId& owner = owners[id];
    if (owner == kNoOwner) continue;
    // A view is free, so its source is the one to store.
    if (!stored[id] && !term.operands.empty() && AsStrided(graph, id).source == id) {
      stored[id] = owner == kManyOwners ? costs[id] > kCheapToRecompute
                                        : ++owned[owner] > kMostTermsPerKernel;
    }
    if (stored[id]) owner = id;
    for (const TermId operand : term.operands) {
      TermId& theirs = owners[operand];
      theirs = theirs == kNoOwner || theirs == owner ? owner : kManyOwners;
    }
  }
  return stored;
}

}  // namespace stridewise
