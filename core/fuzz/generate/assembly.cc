#include "core/fuzz/generate/assembly.h"

#include "absl/algorithm/container.h"

namespace stridewise {

std::optional<ValueIds> Assembly::Add(BoundCall bound) {
  if (room() <= 0) return std::nullopt;
  absl::StatusOr<ValueIds> results = builder_.Add(std::move(bound));
  if (!results.ok()) return std::nullopt;
  return *std::move(results);
}

bool Assembly::Runs(const Way& way, const Call& call) const {
  const auto takes = [&](ValueId id) {
    return way.dtypes.Has((*this)[id].dtype) && way.ranks.Has((*this)[id].layout.rank());
  };
  const auto fits = [&](const ParamLimit& limit) {
    return limit.sizes == kAnyCount && FitsLimit(limit, call);
  };
  return absl::c_all_of(DataOperands(call), takes) && absl::c_all_of(way.support->params, fits);
}

std::optional<ValueId> Assembly::Extra(OpCode code, Args args, bool in_place, bool needed) {
  const Offer& offer = setting_.menu[code];
  const bool allowed = needed ? offer.factor > 0 || lenient_
                              : offer.factor >= 1 || setting_.random.Uniform(0, 1) < offer.factor;
  if (!allowed || room() <= 0) return std::nullopt;
  const Op& op = *offer.op;
  if (offer.in_place && !in_place && !needed) return std::nullopt;
  BoundCall bound{{&op}, in_place || op.Has(kOnlyInPlace)};
  if (bound.in_place && !setting_.menu.options.support.writes) return std::nullopt;
  std::vector<Arg>& all = bound.call.args;
  all.reserve(op.params.size());
  all.assign(args);
  while (all.size() < op.params.size()) all.push_back(DefaultArg(op.params[all.size()]));
  if (absl::c_none_of(offer.ways, [&](const Way& way) { return Runs(way, bound.call); })) {
    return std::nullopt;
  }
  const std::optional<ValueIds> results = Add(std::move(bound));
  return results ? std::optional(results->front()) : std::nullopt;
}

bool Assembly::CanWrite(ValueId id) const {
  const Value& value = (*this)[id];
  return !absl::c_linear_search(frozen_, value.storage) && !MayOverlapItself(value.layout);
}

ValueId Assembly::OwnerOf(ValueId id) const {
  const std::vector<Value>& values = program().values;
  const int storage = (*this)[id].storage;
  const auto owns = [&](const Value& value) { return value.storage == storage; };
  return static_cast<ValueId>(absl::c_find_if(values, owns) - values.begin());
}

void Assembly::Return(ValueId id) {
  if (!absl::c_linear_search(outputs_, id)) outputs_.push_back(id);
}

}  // namespace stridewise
