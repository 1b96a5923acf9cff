// Open sizes: how each was computed, and what has been demanded of them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/dims/solver.h"

namespace stridewise::templates {

using Operation = Solver::Operation;
using Comparison = Solver::Comparison;

// A Solver that keeps a record, by which a size can be spelled and reasoned about. It also takes
// negative operands, and gives one variable to one expression: h * d // h is d itself.
class Ledger {
 public:
  // What a dim's range, and any other number that is left free, stays within.
  static constexpr int64_t kMaxFree = int64_t{1} << 40U;
  static constexpr size_t kMaxVariables = 20'000;

  struct Definition {
    enum class Kind : uint8_t {
      kInternal,  // The solver's own.
      kFree,
      kComputed,       // a `operation` b
      kExactQuotient,  // a / b, as a fact says.
    };
    Kind kind = Kind::kInternal;
    Operation operation = Operation::kSum;
    Dim a;
    Dim b;
    std::string name;  // If not empty, it is spelled so.
  };

  struct Fact {
    Comparison comparison;
    Dim a;
    Dim b;
  };

  Ledger();

  Dim Free(Range range);
  // Names a variable that has no name yet.
  void Name(Dim dim, std::string name);

  // A divisor that may be below 1 is demanded not to be.
  Dim Compute(Operation operation, Dim a, Dim b);
  // Demands that `b` divide `a`.
  Dim ExactQuotient(Dim a, Dim b);
  // a / b, if that is whole whatever the sizes.
  std::optional<Dim> Cancel(Dim a, Dim b);
  bool Demand(Comparison comparison, Dim a, Dim b);
  // Whether the comparison holds, if the ranges tell.
  std::optional<bool> Holds(Comparison comparison, Dim a, Dim b) const;

  Range RangeOf(Dim dim) const { return solver_.RangeOf(dim); }
  // A constant, if only one value is left.
  Dim Fold(Dim dim) const;
  // "2 * k + 1".
  std::string Spell(Dim dim) const;

  // Whether a demand could not be met. That proves nothing if the solver gave up.
  bool failed() const { return failed_ || !solver_.consistent(); }
  bool too_large() const;
  // The steps of narrowing that the ranges have taken.
  int64_t work() const { return static_cast<int64_t>(solver_.Save().changes); }
  // Equal for ledgers that were told the same.
  uint64_t fingerprint() const { return fingerprint_; }

  Solver& solver() { return solver_; }
  const Solver& solver() const { return solver_; }
  // Once these have values, all variables do.
  const std::vector<Dim>& free() const { return free_; }
  const std::vector<Definition>& definitions() const { return definitions_; }  // By variable.
  const std::vector<Fact>& facts() const { return facts_; }

 private:
  using Factors = absl::InlinedVector<int, 4>;  // Variables, sorted.
  struct Term {
    int64_t coefficient = 1;
    Factors factors;

    friend bool operator<(const Term& a, const Term& b) {
      return std::tie(a.coefficient, a.factors) < std::tie(b.coefficient, b.factors);
    }
  };
  using Operand = std::pair<bool, int64_t>;

  Term TermOf(Dim dim) const;
  Dim Multiply(Dim a, Dim b);
  Dim Multiply(const Term& term);
  std::optional<Dim> CombineLikeTerms(Operation operation, Dim a, Dim b);
  Dim Solve(Operation operation, Dim a, Dim b);
  Dim SignedProduct(Dim a, Dim b);
  Dim SignedQuotient(Dim a, Dim b);
  Dim Record(Dim result, Definition definition);
  Operand OperandOf(Dim dim) const;
  void Mix(int tag, Dim a, Dim b);
  std::string Spell(Dim dim, int precedence, int depth) const;

  Solver solver_;
  std::vector<Dim> free_;
  std::vector<Definition> definitions_;
  std::vector<Fact> facts_;
  std::map<int, Term> terms_;  // Of the variables that are products.
  std::map<Term, Dim> products_;
  std::map<std::tuple<Operation, Operand, Operand>, Dim> computed_;
  uint64_t fingerprint_ = 0;
  bool failed_ = false;
};

}  // namespace stridewise::templates
