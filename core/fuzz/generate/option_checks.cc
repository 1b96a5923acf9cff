#include "core/fuzz/generate/option_checks.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/fuzz/generate/choices.h"
#include "core/fuzz/profile/op_names.h"
#include "core/ops/op.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

constexpr int kMaxProgramOps = 200;
constexpr int64_t kMaxTensorElements = int64_t{1} << 22U;
constexpr double kMaxWeight = 1e9;

template <typename Key, typename Spell>
absl::Status CheckWeights(const std::map<Key, double>& weights, absl::string_view what,
                          Spell spell) {
  for (const auto& [key, weight] : weights) {
    if (weight >= 0 && weight <= kMaxWeight) continue;
    return Invalid("the weight of ", what, " ", spell(key), " must be from 0 to 1e9, not ", weight);
  }
  return absl::OkStatus();
}

// `all_needed`: the weights are the only source of choices, so one must be positive.
template <typename Key>
absl::Status CheckNumberWeights(const std::map<Key, double>& weights, absl::string_view what,
                                Range allowed, bool all_needed) {
  RETURN_IF_ERROR(CheckWeights(weights, what, [](Key key) { return key; }));
  bool any = weights.empty() || !all_needed;
  for (const auto& [key, weight] : weights) {
    any = any || weight > 0;
    if (weight == 0 || (key >= allowed.low && key <= allowed.high)) continue;
    return Invalid(what, " ", key, " has a weight, but a ", what, " must be from ", allowed.low,
                   " to ", allowed.high);
  }
  return any ? absl::OkStatus() : Invalid("every ", what, " has a weight of 0");
}

absl::Status CheckBounds(const GeneratorOptions& options) {
  if (options.length_weights.empty() && (options.min_ops < 1 || options.min_ops > options.max_ops ||
                                         options.max_ops > kMaxProgramOps)) {
    return Invalid("the number of ops must be a range within 1 to ", kMaxProgramOps, ", not ",
                   options.min_ops, " to ", options.max_ops);
  }
  if (options.max_rank < 0 || options.max_rank > kMaxRank) {
    return Invalid("the greatest rank must be 0 to ", kMaxRank, ", not ", options.max_rank);
  }
  const int top = std::min(options.max_rank, kMaxGeneratedRank);
  if (options.min_rank < 0 || options.min_rank > top) {
    return Invalid("the least rank must be 0 to ", top, ", not ", options.min_rank);
  }
  if (options.max_elements < 1 || options.max_elements > kMaxTensorElements) {
    return Invalid("the most elements of a tensor must be 1 to ", kMaxTensorElements, ", not ",
                   options.max_elements);
  }
  if (options.min_size < 0 || options.min_size > options.max_size) {
    return Invalid("the sizes of a dimension must be a range from 0 up, not ", options.min_size,
                   " to ", options.max_size);
  }
  return absl::OkStatus();
}

size_t PositionOf(const Op* op) {
  return std::find(AllOps().begin(), AllOps().end(), op) - AllOps().begin();
}

}  // namespace

absl::Status CheckRanges(const GeneratorOptions& options) {
  RETURN_IF_ERROR(CheckBounds(options));
  RETURN_IF_ERROR(
      CheckWeights(options.op_weights, "op", [](absl::string_view name) { return name; }));
  RETURN_IF_ERROR(CheckWeights(options.dtype_weights, "dtype", [](DType x) { return Name(x); }));
  const Range ranks = {options.min_rank, std::min(options.max_rank, kMaxGeneratedRank)};
  RETURN_IF_ERROR(CheckNumberWeights(options.rank_weights, "rank", ranks, false));
  RETURN_IF_ERROR(CheckNumberWeights(options.length_weights, "length", {1, kMaxProgramOps}, true));
  const Range sizes = {options.min_size, std::min(options.max_size, options.max_elements)};
  return CheckNumberWeights(options.size_weights, "size", sizes, true);
}

absl::StatusOr<std::vector<OpWish>> ReadOpWishes(const GeneratorOptions& options) {
  std::vector<OpWish> wishes(AllOps().size(), {.factor = options.ops.empty() ? 1.0 : 0.0});
  for (const std::string& name : options.ops) {
    ASSIGN_OR_RETURN(const std::vector<const Op*> ops, OpsCalled(name));
    const bool is_op = !FindOps(absl::StripSuffix(name, "_")).empty();
    for (const Op* op : ops) {
      OpWish& wish = wishes[PositionOf(op)];
      wish.in_place = absl::EndsWith(name, "_") && (wish.factor == 0 || wish.in_place);
      wish.named = wish.named || is_op;
      wish.factor = 1;
    }
  }
  for (const auto& [name, weight] : options.op_weights) {
    ASSIGN_OR_RETURN(const std::vector<const Op*> ops, OpsCalled(name));
    for (const Op* op : ops) wishes[PositionOf(op)].factor *= weight;
  }
  return wishes;
}

}  // namespace stridewise
