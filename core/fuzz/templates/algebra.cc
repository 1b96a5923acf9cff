#include "core/fuzz/templates/algebra.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace stridewise::templates {
namespace {

// A row that would pass a limit is left out, which only weakens the proof.
constexpr size_t kMaxTerms = 24;
constexpr size_t kMaxDegree = 12;
constexpr size_t kMaxRows = 600;
constexpr int64_t kStepsPerTerm = 10;  // What making one takes, in steps of a solver.

using Monomial = std::vector<int>;               // Variables, sorted. Empty stands for 1.
using Polynomial = std::map<Monomial, int64_t>;  // No coefficient is 0.
using MaybePolynomial = std::optional<Polynomial>;

Polynomial Constant(int64_t value) { return value == 0 ? Polynomial() : Polynomial{{{}, value}}; }
Polynomial Alone(const Monomial& monomial) { return {{monomial, 1}}; }

int64_t CoefficientOf(const Polynomial& polynomial, const Monomial& monomial) {
  const auto found = polynomial.find(monomial);
  return found == polynomial.end() ? 0 : found->second;
}

// sum + a * b.
MaybePolynomial AddProduct(MaybePolynomial sum, const MaybePolynomial& a, const Polynomial& b) {
  if (!sum || !a) return std::nullopt;
  for (const auto& [left, x] : *a) {
    for (const auto& [right, y] : b) {
      Monomial both;
      std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(both));
      const __int128 total = (static_cast<__int128>(x) * y) + CoefficientOf(*sum, both);
      const bool fits = total > -Solver::kLimit && total < Solver::kLimit;
      if (!fits || both.size() > kMaxDegree) return std::nullopt;
      (*sum)[both] = static_cast<int64_t>(total);
      if (total == 0) sum->erase(both);
    }
  }
  return sum->size() <= kMaxTerms ? sum : std::nullopt;
}

MaybePolynomial Minus(const MaybePolynomial& a, const MaybePolynomial& b) {
  return AddProduct(a, b, Constant(-1));
}

bool Divides(const Monomial& part, const Monomial& whole) {
  return std::includes(whole.begin(), whole.end(), part.begin(), part.end());
}

// `row` without the multiples of `pivot`, by way of `equation`, in which that has coefficient 1
// or -1.
MaybePolynomial Reduce(const Polynomial& row, const Polynomial& equation, const Monomial& pivot) {
  MaybePolynomial reduced = row;
  for (const auto& [monomial, coefficient] : row) {
    if (!Divides(pivot, monomial)) continue;
    Monomial rest;
    std::set_difference(monomial.begin(), monomial.end(), pivot.begin(), pivot.end(),
                        std::back_inserter(rest));
    reduced = AddProduct(reduced, equation, {{rest, -coefficient * equation.at(pivot)}});
  }
  return reduced;
}

// Of all but the constant term.
int64_t CommonDivisor(const Polynomial& polynomial) {
  int64_t divisor = 0;
  for (const auto& [monomial, coefficient] : polynomial) {
    if (!monomial.empty()) divisor = std::gcd(divisor, coefficient);
  }
  return divisor;
}

// Rounds the constant term down.
Polynomial DividedBy(Polynomial polynomial, int64_t divisor) {
  for (auto& [monomial, coefficient] : polynomial) {
    coefficient = (coefficient / divisor) - (coefficient % divisor < 0 ? 1 : 0);
  }
  std::erase_if(polynomial, [](const auto& term) { return term.second == 0; });
  return polynomial;
}

class Refuter {
 public:
  Refuter(const Ledger& ledger, int64_t& effort) : ledger_(ledger), effort_(effort) {
    for (const Ledger::Definition& definition : ledger.definitions()) Define(definition);
    for (const auto& [comparison, a, b] : ledger.facts()) Add(comparison, Minus(Of(b), Of(a)));
  }

  bool Refutes() && {
    while (!refuted_ && effort_ > 0 && !zeros_.empty()) {
      const Polynomial equation = std::move(zeros_.extract(zeros_.begin()).value());
      UseEquation(equation);
    }
    std::set<Monomial> monomials;
    for (const Polynomial& row : not_negative_) {
      for (const auto& term : row) monomials.insert(term.first);
    }
    monomials.erase(Monomial());
    for (const Monomial& monomial : monomials) {
      if (!refuted_ && effort_ > 0) Eliminate(monomial);
    }
    return refuted_;
  }

 private:
  Polynomial Of(Dim dim) const {
    return dim.is_constant() ? Constant(dim.constant()) : polynomials_[dim.variable()];
  }

  void Define(const Ledger::Definition& definition) {
    const Polynomial self = Alone({static_cast<int>(polynomials_.size())});
    MaybePolynomial value;
    if (definition.kind == Ledger::Definition::Kind::kComputed) {
      value = Expand(self, definition.operation, Of(definition.a), Of(definition.b));
    }
    polynomials_.push_back(value.value_or(self));
  }

  // What is no polynomial stays `self`, and is bounded by rows.
  MaybePolynomial Expand(const Polynomial& self, Operation operation, const Polynomial& a,
                         const Polynomial& b) {
    switch (operation) {
      case Operation::kSum:
        return AddProduct(a, b, Constant(1));
      case Operation::kDifference:
        return Minus(a, b);
      case Operation::kProduct:
        return AddProduct(Polynomial(), a, b);
      case Operation::kMin:
      case Operation::kMax:
        for (const Polynomial* side : {&a, &b}) {
          Add(Comparison::kAtMost,
              operation == Operation::kMin ? Minus(*side, self) : Minus(self, *side));
        }
        break;
      case Operation::kFloorQuotient: {
        const MaybePolynomial remainder = Minus(a, AddProduct(Polynomial(), self, b));
        Add(Comparison::kAtMost, remainder);
        Add(Comparison::kAtMost, Minus(Minus(b, Constant(1)), remainder));
        break;
      }
    }
    return std::nullopt;
  }

  // That 0 compares so with `row`.
  void Add(Comparison comparison, const MaybePolynomial& row) {
    effort_ -= kStepsPerTerm * static_cast<int64_t>(row ? row->size() + 1 : kMaxTerms);
    if (!row) return;
    const int64_t divisor = CommonDivisor(*row);
    const int64_t constant = CoefficientOf(*row, {});
    const bool may_be_zero = divisor == 0 ? constant == 0 : constant % divisor == 0;
    std::set<Polynomial>* rows = &not_negative_;
    if (comparison == Comparison::kEqual) {
      rows = &zeros_;
      refuted_ = refuted_ || !may_be_zero;
    } else if (comparison == Comparison::kUnequal) {
      if (!may_be_zero) return;
      rows = &not_zero_;
      refuted_ = refuted_ || divisor == 0;
    } else {
      refuted_ = refuted_ || (divisor == 0 && constant < 0);
    }
    if (divisor != 0 && rows->size() < kMaxRows) rows->insert(DividedBy(*row, divisor));
  }

  void AddBounds(const Monomial& monomial) {
    const auto clip = [](__int128 value) {
      return static_cast<int64_t>(std::clamp<__int128>(value, -Solver::kLimit, Solver::kLimit));
    };
    Range range{1, 1};
    for (const int variable : monomial) {
      const Range factor = ledger_.RangeOf(Dim::Variable(variable));
      const __int128 low = factor.low;
      const __int128 high = factor.high;
      const auto [least, most] = std::minmax({clip(low * range.low), clip(low * range.high),
                                              clip(high * range.low), clip(high * range.high)});
      range = {least, most};
    }
    Add(Comparison::kAtMost, Minus(Alone(monomial), Constant(range.low)));
    Add(Comparison::kAtMost, Minus(Constant(range.high), Alone(monomial)));
  }

  // Removes the rows that have a monomial which `wanted` matches.
  template <typename Matches>
  std::vector<Polynomial> TakeRows(std::set<Polynomial>& rows, const Monomial& wanted,
                                   Matches matches) {
    effort_ -= std::ssize(rows);
    const auto is_wanted = [&](const auto& term) { return matches(wanted, term.first); };
    std::vector<Polynomial> taken;
    for (auto next = rows.begin(); next != rows.end();) {
      const auto row = next++;
      if (std::any_of(row->begin(), row->end(), is_wanted))
        taken.push_back(std::move(rows.extract(row).value()));
    }
    return taken;
  }

  void UseEquation(const Polynomial& equation) {
    const Monomial* pivot = nullptr;
    for (const auto& [monomial, coefficient] : equation) {
      if (monomial.empty() || std::abs(coefficient) != 1) continue;
      if (pivot == nullptr || monomial.size() < pivot->size()) pivot = &monomial;
    }
    if (pivot == nullptr) {
      Add(Comparison::kAtMost, equation);
      return Add(Comparison::kAtMost, Minus(Polynomial(), equation));
    }
    AddBounds(*pivot);
    for (const auto& [comparison, rows] : {std::pair(Comparison::kEqual, &zeros_),
                                           {Comparison::kUnequal, &not_zero_},
                                           {Comparison::kAtMost, &not_negative_}}) {
      for (const Polynomial& row : TakeRows(*rows, *pivot, Divides)) {
        Add(comparison, Reduce(row, equation, *pivot));
      }
    }
  }

  // Replaces the rows that have `monomial` by those of their sums in which it cancels.
  void Eliminate(const Monomial& monomial) {
    AddBounds(monomial);
    std::vector<Polynomial> rising;
    std::vector<Polynomial> falling;
    for (Polynomial& row : TakeRows(not_negative_, monomial, std::equal_to<>())) {
      (row.at(monomial) > 0 ? rising : falling).push_back(std::move(row));
    }
    size_t pairs = 0;
    for (const Polynomial& up : rising) {
      for (const Polynomial& down : falling) {
        if (++pairs > kMaxRows) return;
        const MaybePolynomial scaled = AddProduct(Polynomial(), up, Constant(-down.at(monomial)));
        Add(Comparison::kAtMost, AddProduct(scaled, down, Constant(up.at(monomial))));
      }
    }
  }

  const Ledger& ledger_;
  int64_t& effort_;
  std::vector<Polynomial> polynomials_;  // By variable.
  std::set<Polynomial> zeros_;
  std::set<Polynomial> not_zero_;
  std::set<Polynomial> not_negative_;
  bool refuted_ = false;
};

}  // namespace

bool RefutedByAlgebra(const Ledger& ledger, int64_t& effort) {
  return Refuter(ledger, effort).Refutes();
}

}  // namespace stridewise::templates
