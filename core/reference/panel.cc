#include "core/reference/panel.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stridewise::reference {
namespace {

using Values = absl::Span<const double>;

// So many take about as long as one step of the other loops.
constexpr int64_t kProductsInAStep = 16;

// The sum of the products, and that of their magnitudes.
std::pair<double, double> DotProduct(Values a, Values b) {
  CompensatedSum sum;
  double mass = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    sum.Add(a[k] * b[k]);
    mass += std::abs(a[k] * b[k]);
  }
  return {sum.value(), mass};
}

// How far the dot product moves when each factor may move by its radius.
double DotRadius(Values a, Values a_radii, Values b, Values b_radii) {
  double radius = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    radius += (std::abs(a[k]) * b_radii[k]) + (a_radii[k] * (std::abs(b[k]) + b_radii[k]));
  }
  return radius;
}

}  // namespace

Panel::Panel(int64_t rows, int64_t length, Effort& effort)
    : effort_(effort),
      length_(length),
      rows_(effort.Scratch<Row>(rows)),
      middles_(effort.Scratch<double>(rows * length)),
      radii_(effort.Scratch<double>(rows * length)) {}

void Panel::Load(const Lanes& lanes, int64_t first) {
  for (const int64_t i : effort_.UpTo(static_cast<int64_t>(rows_.size()))) {
    const Lane lane = lanes[first + i];
    Row row;
    for (const int64_t k : effort_.UpTo(length_)) {
      const Interval x = lane[k].interval();
      middles_[(i * length_) + k] = x.middle();
      radii_[(i * length_) + k] = x.radius();
      row.quantum = std::min(row.quantum, Quantum(x));
      row.nonzeros += x.lo != 0 || x.hi != 0 ? 1 : 0;
      row.is_finite &= x.is_bounded() && !x.nan;
      row.has_radii |= x.lo != x.hi;
      row.has_negatives |= x.lo < 0;
    }
    rows_[i] = row;
  }
}

std::optional<Terms> Panel::Products(int64_t i, const Panel& other, int64_t j) const {
  const Row& row = rows_[i];
  const Row& other_row = other.rows_[j];
  if (!row.is_finite || !other_row.is_finite) return std::nullopt;
  effort_.Charge(length_ / kProductsInAStep);

  const auto span = [&](Values values, int64_t number) {
    return values.subspan(number * length_, length_);
  };
  const auto [sum, mass] = DotProduct(span(middles_, i), span(other.middles_, j));
  const double radius = row.has_radii || other_row.has_radii
                            ? DotRadius(span(middles_, i), span(radii_, i), span(other.middles_, j),
                                        span(other.radii_, j))
                            : 0;
  if (!std::isfinite(mass + radius)) return std::nullopt;

  Terms terms{.length = length_,
              .count = std::min(row.nonzeros, other_row.nonzeros),
              .quantum = row.quantum * other_row.quantum,
              .roundings = 1};
  // The arithmetic here has its own error, unless it was on small multiples of the quantum.
  const auto count = static_cast<double>(terms.count);
  const double own_error = (0x1p-53 * (mass + (2 * count * radius))) + kSmallestDouble;
  const double error = mass < 0x1p53 * terms.quantum ? 0 : radius + own_error;
  terms.real = Widen(Interval::Of(sum), 0, error);
  terms.positive = std::max((mass + sum) / 2, 0.0) + error;
  if (row.has_negatives || other_row.has_negatives) {
    terms.negative = std::max((mass - sum) / 2, 0.0) + error;
  }
  return terms;
}

}  // namespace stridewise::reference
