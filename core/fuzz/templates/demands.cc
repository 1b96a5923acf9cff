#include "core/fuzz/templates/demands.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/ops/op.h"

namespace stridewise::templates {
namespace {

const char* Sign(Comparison comparison) {
  if (comparison == Comparison::kEqual) return " == ";
  return comparison == Comparison::kUnequal ? " != " : " <= ";
}

}  // namespace

class Demands::Direct {
 public:
  explicit Direct(Demands& demands) : demands_(demands) {
    demands.ledger_.solver().set_proxy(nullptr);
  }
  Direct(const Direct&) = delete;
  Direct& operator=(const Direct&) = delete;
  ~Direct() { demands_.ledger_.solver().set_proxy(&demands_); }

 private:
  Demands& demands_;
};

bool Demands::IsEnforced(Clause::Kind kind) const {
  return !enforcement_.only || enforcement_.only->contains({kind, tracer_.position()});
}

bool Demands::Meets(Clause::Kind kind, Words words) {
  if (!IsEnforced(kind)) return false;
  if (enforcement_.records) clauses_[{kind, tracer_.position()}].push_back(words());
  return true;
}

void Demands::Impose(Clause::Kind kind, Comparison comparison, Dim a, Dim b, Words words) {
  if (ledger_.failed() || ledger_.Holds(comparison, a, b).value_or(false)) return;
  if (Meets(kind, words)) ledger_.Demand(comparison, a, b);
}

void Demands::Need(Comparison comparison, Dim a, Dim b) {
  const bool broadcasts = std::exchange(broadcasting_, false) && comparison == Comparison::kEqual;
  Impose(Clause::Kind::kOp, comparison, a, b, [&] {
    return absl::StrCat(subject_, " needs ", ledger_.Spell(a), Sign(comparison), ledger_.Spell(b),
                        broadcasts ? ", or a 1 to broadcast" : "");
  });
}

Dim Demands::Divide(Dim a, Dim b) {
  if (const std::optional<Dim> quotient = ledger_.Cancel(a, b)) return *quotient;
  const bool enforced = Meets(Clause::Kind::kOp, [&] {
    return absl::StrCat(subject_, " needs ", ledger_.Spell(a), " to be a multiple of ",
                        ledger_.Spell(b));
  });
  return enforced ? ledger_.ExactQuotient(a, b) : ledger_.Compute(Operation::kFloorQuotient, a, b);
}

int64_t Demands::Decide(Site::Kind kind, Range range) {
  const Site site = NextSite(kind);
  decisions_.push_back({site, range, chooser_.Decide(site, range)});
  return decisions_.back().value;
}

bool Demands::Test(Comparison comparison, Dim a, Dim b, Site::Kind kind) {
  if (ledger_.failed()) return false;
  if (const std::optional<bool> known = ledger_.Holds(comparison, a, b)) return *known;
  const bool holds = Decide(kind, {0, 1}) == 1;
  if (holds) {
    ledger_.Demand(comparison, a, b);
  } else if (comparison == Comparison::kAtMost) {
    ledger_.Demand(comparison, ledger_.Compute(Operation::kSum, b, 1), a);
  } else {
    ledger_.Demand(comparison == Comparison::kEqual ? Comparison::kUnequal : Comparison::kEqual, a,
                   b);
  }
  return holds;
}

int64_t Demands::Pin(Dim dim) {
  const Range range = ledger_.RangeOf(dim);
  if (range.low == range.high || ledger_.failed()) return range.low;
  const int64_t value = Decide(Site::Kind::kPin, range);
  ledger_.Demand(Comparison::kEqual, dim, value);
  return value;
}

absl::Status Demands::RunRule(Relation& relation) {
  ledger_.solver().set_proxy(this);
  absl::Status status = relation.call().op->shape_rule(relation);
  ledger_.solver().set_proxy(nullptr);
  broadcasting_ = false;
  for (Shape& shape : relation.results) {
    for (Dim& size : shape) {
      if (absl::c_linear_search(loose_, size)) size = ledger_.Free({0, Ledger::kMaxFree});
    }
  }
  loose_.clear();
  return status;
}

Dim Demands::Compute(Operation operation, Dim a, Dim b) {
  const Direct direct(*this);
  return ledger_.Compute(operation, a, b);
}

std::optional<Dim> Demands::ExactQuotient(Dim a, Dim b) {
  const Direct direct(*this);
  const Dim quotient = Divide(a, b);
  return ledger_.failed() ? std::nullopt : std::optional(quotient);
}

bool Demands::Demand(Comparison comparison, Dim a, Dim b) {
  const Direct direct(*this);
  Need(comparison, a, b);
  return !ledger_.failed();
}

bool Demands::Is(Dim dim, int64_t value) {
  const Direct direct(*this);
  return Test(Comparison::kEqual, dim, value, Site::Kind::kSpecialCase);
}

// Sizes that are equal need not be unequal to 1, so passing the case over demands nothing.
bool Demands::Repeats(Dim size, Dim other) {
  const Direct direct(*this);
  const std::optional<bool> is_one = ledger_.Holds(Comparison::kEqual, size, 1);
  const auto is_same = [&](Dim a, Dim b) {
    return ledger_.Holds(Comparison::kEqual, a, b).value_or(false);
  };
  bool repeats = is_one.value_or(false);
  if (!is_one && !is_same(size, other) && !is_same(other, 1)) {
    const bool enforced = Meets(Clause::Kind::kOp, [] { return std::string(); });
    if (!enforced) loose_.push_back(size);
    repeats = enforced && Decide(Site::Kind::kSpecialCase, {0, 1}) == 1;
    if (repeats) ledger_.Demand(Comparison::kEqual, size, 1);
  }
  broadcasting_ = !repeats;
  return repeats;
}

// Rules ask this for a number of results.
int64_t Demands::Suggest(Dim dim) {
  const Direct direct(*this);
  Need(Comparison::kAtMost, dim, kMaxResults);
  ledger_.Demand(Comparison::kAtMost, 0, dim);
  return ledger_.failed() ? kMaxResults + 1 : Pin(dim);
}

}  // namespace stridewise::templates
