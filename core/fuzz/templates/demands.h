// What the parts of a template demand of its sizes, in one evaluation.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/fuzz/templates/choices.h"
#include "core/fuzz/templates/ledger.h"
#include "core/ops/rules.h"
#include "core/program/text/tracer.h"

namespace stridewise::templates {

// A part of a template that rules some instances out.
struct Clause {
  // A conflict is rather told by those that come later here.
  enum class Kind : uint8_t {
    kInputLimit,
    kElementLimit,
    kSizeLimit,
    kDTypeLimit,
    kOp,
    kRequire,
    kDim,
    kOneOf,
  };

  Kind kind = Kind::kOp;
  text::Position position = 0;

  friend auto operator<=>(const Clause&, const Clause&) = default;
};

// What each clause demands, in words.
using Clauses = std::map<Clause, std::vector<std::string>>;

// Which clauses hold. All do by default; others are tried to learn which of them conflict.
struct Enforcement {
  std::optional<std::set<Clause>> only;
  // A one_of that may give any integers and dtypes.
  std::optional<text::Position> widened;
  bool records = false;  // Whether to keep Clauses.
};

// Enters demands in a ledger, in the name of the clause that the tracer is at, and decides where
// evaluation depends on a size. Once the ledger has failed, answers mean nothing.
class Demands : private Solver::Proxy {
 public:
  Demands(const text::Tracer& tracer, Chooser chooser, Enforcement enforcement)
      : tracer_(tracer), chooser_(std::move(chooser)), enforcement_(std::move(enforcement)) {}

  Ledger& ledger() { return ledger_; }
  const Ledger& ledger() const { return ledger_; }
  const Enforcement& enforcement() const { return enforcement_; }
  const std::vector<Decision>& decisions() const { return decisions_; }
  const Clauses& clauses() const { return clauses_; }

  using Words = absl::FunctionRef<std::string()>;
  // Records the clause, and tells whether it is enforced.
  bool Meets(Clause::Kind kind, Words words);
  void Impose(Clause::Kind kind, Comparison comparison, Dim a, Dim b, Words words);

  // These two are recorded as what `subject` needs.
  void set_subject(absl::string_view subject) { subject_ = subject; }
  void Need(Comparison comparison, Dim a, Dim b);
  Dim Divide(Dim a, Dim b);

  Site NextSite(Site::Kind kind) { return sites_.Next(tracer_.position(), kind); }
  int64_t Decide(Site::Kind kind, Range range);
  // Decides whether the comparison holds, and demands that it be so.
  bool Test(Comparison comparison, Dim a, Dim b, Site::Kind kind = Site::Kind::kCondition);
  // Decides on a value, and demands it.
  int64_t Pin(Dim dim);

  // Runs the op's shape rule. `relation` has the ledger's solver.
  absl::Status RunRule(Relation& relation);

 private:
  Dim Compute(Operation operation, Dim a, Dim b) override;
  std::optional<Dim> ExactQuotient(Dim a, Dim b) override;
  bool Demand(Comparison comparison, Dim a, Dim b) override;
  bool Is(Dim dim, int64_t value) override;
  bool Repeats(Dim size, Dim other) override;
  int64_t Suggest(Dim dim) override;

  // For the ledger's use of the solver while a rule runs.
  class Direct;

  bool IsEnforced(Clause::Kind kind) const;

  const text::Tracer& tracer_;
  Chooser chooser_;
  Enforcement enforcement_;
  Ledger ledger_;
  Sites sites_;
  std::vector<Decision> decisions_;
  Clauses clauses_;
  absl::string_view subject_;
  bool broadcasting_ = false;  // The next demand of a rule is one that a size of 1 would escape.
  std::vector<Dim> loose_;     // Sizes that a rule which is not enforced might have broadcast.
};

}  // namespace stridewise::templates
