#include "clients/cli/campaign/choices.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/status/macros.h"
#include "core/tensor/layout.h"
#include "proto/wire/text.h"

namespace stridewise::cli {
namespace {

template <typename Key>
struct Choices {
  std::map<Key, double> weights;
  bool has_all = false;

  // Those to keep to. Empty if everything stays.
  std::vector<Key> Chosen() const {
    std::vector<Key> chosen;
    for (const auto& [key, weight] : weights) {
      if (weight > 0 && !has_all) chosen.push_back(key);
    }
    return chosen;
  }
};

// Items are NAME or NAME=WEIGHT.
absl::StatusOr<Choices<std::string>> ReadNames(absl::string_view flag,
                                               const std::vector<std::string>& items) {
  Choices<std::string> choices;
  for (const std::string& item : items) {
    const std::vector<absl::string_view> parts = absl::StrSplit(item, absl::MaxSplits('=', 1));
    const std::string name = wire::ToUtf8(absl::StripAsciiWhitespace(parts[0]));
    double weight = 1;
    if (name.empty() || (parts.size() > 1 && !absl::SimpleAtod(parts[1], &weight)) ||
        !std::isfinite(weight) || weight < 0) {
      return Invalid(flag, ": '", item, "' is not ITEM or ITEM=WEIGHT, with a weight of 0 or more");
    }
    if (name == "all") {
      if (parts.size() > 1) return Invalid(flag, ": 'all' takes no weight");
      choices.has_all = true;
    } else if (choices.weights.emplace(name, weight).first->second != weight) {
      return Invalid(flag, ": '", name, "' has two weights");
    }
  }
  return choices;
}

// Names are N or N-M. A single number overrides a range that holds it.
absl::StatusOr<Choices<int64_t>> ReadNumbers(absl::string_view flag,
                                             const std::vector<std::string>& items, int64_t most) {
  constexpr int64_t kMostNumbers = 4096;
  ASSIGN_OR_RETURN(const Choices<std::string> names, ReadNames(flag, items));
  Choices<int64_t> choices{.has_all = names.has_all};
  for (const auto& [name, weight] : names.weights) {
    const std::vector<absl::string_view> ends = absl::StrSplit(name, absl::MaxSplits('-', 1));
    int64_t low = 0;
    int64_t high = 0;
    if (!absl::SimpleAtoi(ends.front(), &low) || !absl::SimpleAtoi(ends.back(), &high) ||
        high < low || high > most) {
      return Invalid(flag, ": '", name, "' is not a whole number up to ", most,
                     ", or a range such as 2-4");
    }
    if (high - low + std::ssize(choices.weights) >= kMostNumbers) {
      return Invalid(flag, " may name at most ", kMostNumbers, " numbers");
    }
    for (int64_t number = low; number <= high; ++number) choices.weights.emplace(number, weight);
    if (low == high) choices.weights[low] = weight;
  }
  return choices;
}

absl::Status ChooseNames(absl::string_view flag, const std::vector<std::string>& items,
                         google::protobuf::RepeatedPtrField<std::string>& chosen,
                         google::protobuf::Map<std::string, double>& weights) {
  ASSIGN_OR_RETURN(const Choices<std::string> choices, ReadNames(flag, items));
  for (std::string& name : choices.Chosen()) chosen.Add(std::move(name));
  for (const auto& [name, weight] : choices.weights) {
    if (weight != 1 || choices.has_all) weights[name] = weight;
  }
  return absl::OkStatus();
}

// For a list that takes the place of the usual draw.
template <typename Number>
absl::Status ChooseNumbers(absl::string_view flag, const std::vector<std::string>& items,
                           int64_t most, google::protobuf::Map<Number, double>& weights) {
  ASSIGN_OR_RETURN(const Choices<int64_t> choices, ReadNumbers(flag, items, most));
  for (const int64_t number : choices.Chosen()) weights[number] = choices.weights.at(number);
  if (weights.empty() && !items.empty()) {
    return Invalid(flag,
                   " lists the numbers to draw from, so it needs one of positive weight, and "
                   "does not take 'all'");
  }
  return absl::OkStatus();
}

absl::Status ChooseRanks(const std::vector<std::string>& items, v1::GeneratorOptions& options) {
  ASSIGN_OR_RETURN(const Choices<int64_t> choices, ReadNumbers("--ranks", items, kMaxRank));
  auto& weights = *options.mutable_rank_weights();
  for (const auto& [rank, weight] : choices.weights) weights[static_cast<int>(rank)] = weight;
  const std::vector<int64_t> chosen = choices.Chosen();
  if (chosen.empty()) return absl::OkStatus();
  const auto low = static_cast<int>(chosen.front());
  const auto high = static_cast<int>(chosen.back());
  for (int rank = low; rank <= high; ++rank) weights.insert({rank, 0});
  options.set_min_rank(std::max(low, options.min_rank()));
  options.set_max_rank(options.has_max_rank() ? std::min(high, options.max_rank()) : high);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::GeneratorOptions> GeneratorOptionsOf(const GeneratorFlags& flags) {
  v1::GeneratorOptions options;
  if (!flags.lengths.empty() && (flags.min_ops || flags.max_ops)) {
    return Invalid("--lengths takes the place of --min-ops and --max-ops; give one or the other");
  }
  if (flags.min_ops) options.set_min_ops(*flags.min_ops);
  if (flags.max_ops) options.set_max_ops(*flags.max_ops);
  if (flags.min_rank) options.set_min_rank(*flags.min_rank);
  if (flags.max_rank) options.set_max_rank(*flags.max_rank);
  if (flags.min_size) options.set_min_size(*flags.min_size);
  if (flags.max_size) options.set_max_size(*flags.max_size);
  if (flags.max_elements) options.set_max_elements(*flags.max_elements);
  RETURN_IF_ERROR(
      ChooseNames("--ops", flags.ops, *options.mutable_ops(), *options.mutable_op_weights()));
  RETURN_IF_ERROR(ChooseNames("--dtypes", flags.dtypes, *options.mutable_dtypes(),
                              *options.mutable_dtype_weights()));
  RETURN_IF_ERROR(ChooseRanks(flags.ranks, options));
  RETURN_IF_ERROR(
      ChooseNumbers("--sizes", flags.sizes, kMaxElements, *options.mutable_size_weights()));
  RETURN_IF_ERROR(
      ChooseNumbers("--lengths", flags.lengths, INT32_MAX, *options.mutable_length_weights()));
  return options;
}

}  // namespace stridewise::cli
