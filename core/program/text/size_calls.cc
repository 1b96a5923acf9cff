#include "core/program/text/size_calls.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "core/ops/spelling.h"
#include "core/status/macros.h"

namespace stridewise::text {
namespace {

// The arguments in the order of `names`; None where left out.
absl::StatusOr<std::vector<Object>> MatchByName(absl::string_view function,
                                                const std::vector<std::string>& names,
                                                const Arguments& arguments) {
  std::vector<Object> matched = arguments.positional;
  if (matched.size() > names.size()) return Invalid(function, ": too many arguments");
  matched.resize(names.size());
  for (const auto& [name, value] : arguments.keywords) {
    const size_t place = absl::c_find(names, name) - names.begin();
    if (place == names.size()) {
      return Invalid(function, ": there is no parameter ", Quote(name), SuggestName(name, names));
    }
    if (IsGiven(matched[place])) return Invalid(function, ": ", Quote(name), " is given twice");
    matched[place] = value;
  }
  return matched;
}

absl::StatusOr<int64_t> SettledInteger(Tracer& tracer, const Object& object, int64_t otherwise,
                                       absl::string_view what) {
  if (!IsGiven(object)) return otherwise;
  ASSIGN_OR_RETURN(const Object settled, tracer.Settle(object));
  if (const std::optional<int64_t> integer = AsIndex(settled)) return *integer;
  return Invalid(what, " must be an integer, not ", Describe(settled));
}

absl::StatusOr<Object> SplitIntoSections(Tracer& tracer, ValueId tensor, int64_t sections,
                                         int64_t dim) {
  if (sections < 1 || sections > kMaxResults) {
    return tracer.Misfit(Invalid("sections must be 1 to ", kMaxResults, ", not ", sections));
  }
  const int rank = tracer.RankOf(tensor);
  if (dim < -rank || dim >= rank) {
    return tracer.Misfit(
        Invalid("dim ", dim, " is out of range for shape ", tracer.DescribeShape(tensor)));
  }
  ASSIGN_OR_RETURN(const Object size,
                   tracer.DivideExactly(tracer.Size(tensor, WrapDim(dim, rank)), sections));
  ASSIGN_OR_RETURN(const Object sizes, tracer.MakeSequence(std::vector<Object>(sections, size)));
  return tracer.CallOp("split", {.positional = {tensor, sizes, IntObject(dim)}});
}

}  // namespace

absl::StatusOr<Object> DeclareSize(Tracer& tracer, const Arguments& arguments) {
  ASSIGN_OR_RETURN(const std::vector<Object> given,
                   MatchByName("dim", {"low", "high", "multiple_of"}, arguments));
  if (!IsNumeric(given[0]) || !IsNumeric(given[1])) {
    return Invalid("dim: it takes the least and the greatest size, as in dim(1, 64)");
  }
  ASSIGN_OR_RETURN(const int64_t multiple, SettledInteger(tracer, given[2], 1, "dim: multiple_of"));
  if (multiple < 1) {
    return tracer.Misfit(Invalid("dim: multiple_of must be positive, not ", multiple));
  }
  return tracer.OpenSize(given[0], given[1], multiple);
}

absl::StatusOr<Object> CallSplit(Tracer& tracer, Arguments arguments) {
  const auto is_sections = [](const Keyword& keyword) { return keyword.name == "sections"; };
  if (absl::c_none_of(arguments.keywords, is_sections)) return tracer.CallOp("split", arguments);
  if (arguments.positional.size() > 1) {
    return Invalid("split: give a size or sections=, not both; with sections=, write dim= too");
  }
  for (Keyword& keyword : arguments.keywords) {
    if (keyword.name == "axis") keyword.name = "dim";
    if (keyword.name == "tensor") keyword.name = "input";
  }
  ASSIGN_OR_RETURN(const std::vector<Object> given,
                   MatchByName("split", {"input", "sections", "dim"}, arguments));
  const auto* tensor = As<ValueId>(given[0]);
  if (tensor == nullptr) return Invalid("split: the first argument must be a tensor");
  ASSIGN_OR_RETURN(const int64_t sections, SettledInteger(tracer, given[1], 0, "split: sections"));
  ASSIGN_OR_RETURN(const int64_t dim, SettledInteger(tracer, given[2], 0, "split: dim"));
  absl::StatusOr<Object> parts = SplitIntoSections(tracer, *tensor, sections, dim);
  if (parts.ok()) return parts;
  return Invalid("split: ", parts.status().message());
}

}  // namespace stridewise::text
