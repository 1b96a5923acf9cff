#include "core/reference/panel.h"

#include <algorithm>
#include <cmath>

namespace stridewise {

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
  effort_.Charge(length_ / 16);

  const double* a = middles_.data() + (i * length_);
  const double* b = other.middles_.data() + (j * length_);
  CompensatedSum compensated;
  double mass = 0;
  for (int64_t k = 0; k < length_; ++k) {
    compensated.Add(a[k] * b[k]);
    mass += std::abs(a[k] * b[k]);
  }
  double radius = 0;
  if (row.has_radii || other_row.has_radii) {
    const double* a_radii = radii_.data() + (i * length_);
    const double* b_radii = other.radii_.data() + (j * length_);
    for (int64_t k = 0; k < length_; ++k) {
      radius += (std::abs(a[k]) * b_radii[k]) + (a_radii[k] * (std::abs(b[k]) + b_radii[k]));
    }
  }
  if (!std::isfinite(mass + radius)) return std::nullopt;

  const double sum = compensated.value();
  const double quantum = row.quantum * other_row.quantum;
  const int64_t count = std::min(row.nonzeros, other_row.nonzeros);
  // The products above were rounded too, unless they are few enough multiples of the quantum.
  const double own_error = mass < 0x1p53 * quantum ? 0 : 0x1p-52 * (mass + (radius * count));
  const double error = radius + own_error;
  const bool has_negatives = row.has_negatives || other_row.has_negatives;
  return Terms{.real = Widen(Interval::Of(sum), 0, error),
               .positive = std::max((mass + sum) / 2, 0.0) + error +
                           std::numeric_limits<double>::denorm_min(),
               .negative = has_negatives ? std::max((mass - sum) / 2, 0.0) + error +
                                               std::numeric_limits<double>::denorm_min()
                                         : 0,
               .length = length_,
               .count = count,
               .quantum = quantum,
               .roundings = 1};
}

}  // namespace stridewise
