#include "core/fuzz/generate/contents.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "core/status/macros.h"
#include "core/tensor/tensor.h"

namespace stridewise {
namespace {

// Draws the elements of one input of data.
class DataSource {
 public:
  DataSource(DType dtype, Taste taste, ValueClass values, int64_t count, Random& random)
      : dtype_(dtype), values_(values), random_(random) {
    const bool real = values == ValueClass::kReal || values == ValueClass::kOneSign;
    whole_ = !IsFloat(dtype) || !real || (taste.exact && random.Percent(90));
    high_ = values == ValueClass::kTies ? 1 : random.OneOf({2, 4, 4, 9});
    if (taste.small || count > kFewElements) high_ = std::min<int64_t>(high_, 3);
    low_ = -high_;
    if (values == ValueClass::kOneSign) {
      (random.Percent(50) ? low_ : high_) = 0;
    }
    if (!IsFloat(dtype) && !IsSigned(dtype)) high_ -= std::exchange(low_, 0);
    if (taste.positive && random.Percent(90)) high_ = std::max(high_, -std::exchange(low_, 1)) + 1;
    if (dtype == DType::kBool) true_percent_ = random.OneOf({50, 50, 50, 10, 90, 0, 100});
    // About two odd values a tensor, so that most of what is computed from it is still ordinary.
    if (values == ValueClass::kSpecial || values == ValueClass::kExtremes) {
      odd_one_in_ = std::max<int64_t>(count / 2, 3);
    }
  }

  Scalar Next() {
    if (dtype_ == DType::kBool) return Scalar::Bool(random_.Percent(true_percent_));
    if (odd_one_in_ > 0 && random_.Below(odd_one_in_) == 0) {
      return IsFloat(dtype_) ? OddFloat() : OddInteger();
    }
    if (whole_) return Scalar::Int(random_.Between(low_, high_));
    return Scalar::Float(random_.Uniform(static_cast<double>(low_), static_cast<double>(high_)) /
                         2);
  }

 private:
  // Past this many, sums of products of larger values would no longer be exact.
  static constexpr int64_t kFewElements = 1024;

  Scalar OddFloat() {
    const double sign = random_.OneOf({1.0, -1.0});
    if (values_ == ValueClass::kSpecial) {
      return Scalar::Float(random_.Percent(40) ? std::nan("")
                                               : sign * random_.OneOf({HUGE_VAL, HUGE_VAL, 0.0}));
    }
    const DTypeInfo& info = Info(dtype_);
    const double least_normal = std::ldexp(1.0, 1 - info.max_exponent);
    const double last_odd = std::ldexp(1.0, info.precision) - 1;
    return Scalar::Float(sign * random_.OneOf({MaxFloat(dtype_), least_normal, least_normal / 4,
                                               last_odd, 0.5, 2.5, 100.0}));
  }

  Scalar OddInteger() {
    const int64_t most = MaxInteger(dtype_);
    const int64_t least = MinInteger(dtype_);
    const int64_t past_i32 = std::min((int64_t{1} << 31U) + random_.Between(0, 9), (most / 2) + 1);
    return Scalar::Int(
        random_.OneOf({most, most - 1, least, least + 1, past_i32, 8 * SizeOf(dtype_)}));
  }

  DType dtype_;
  ValueClass values_;
  Random& random_;
  bool whole_ = true;
  int64_t low_ = 0;
  int64_t high_ = 0;
  int true_percent_ = 0;
  int64_t odd_one_in_ = 0;
};

Scalar DrawDivisor(DType dtype, Random& random) {
  if (IsSigned(dtype) && random.Percent(35)) return Scalar::Int(random.Between(-7, -2));
  return Scalar::Int(random.Between(1, 7));
}

// Each line along `need.axis` is the start of a permutation.
void DrawDistinctIndices(const Dims& shape, const Need& need, Random& random,
                         std::vector<Scalar>& indices) {
  const auto count = static_cast<int64_t>(indices.size());
  const int64_t length = shape.empty() ? 1 : shape[need.axis];
  const int64_t step = shape.empty() ? 1 : ContiguousLayout(shape).strides[need.axis];
  for (int64_t start = 0; start < count; ++start) {
    if (start / step % length != 0) continue;
    const Dims order = random.Permutation(need.bound.constant());
    for (int64_t i = 0; i < length; ++i) indices[start + (i * step)] = Scalar::Int(order[i]);
  }
}

void Poison(DType dtype, Buffer& storage, Random& random) {
  Scalar poison =
      Scalar::Int(IsFloat(dtype) ? 30'000 : std::min<int64_t>(MaxInteger(dtype), 1'000'003));
  if (IsFloat(dtype) && random.Percent(50)) poison = Scalar::Float(std::nan(""));
  const int64_t size = SizeOf(dtype);
  StoreScalar(dtype, poison, storage.data());
  for (int64_t at = size; at < storage.size(); at += size) {
    std::memcpy(storage.data() + at, storage.data(), size);
  }
}

}  // namespace

absl::StatusOr<BufferPtr> DrawContents(DType dtype, const Layout& layout, const Need& need,
                                       Taste taste, ValueClass values, Random& random) {
  std::vector<Scalar> elements(ElementCount(layout.shape));
  const auto draw_each = [&](auto next) { std::generate(elements.begin(), elements.end(), next); };
  switch (need.kind) {
    case Need::Kind::kNothing: {
      DataSource source(dtype, taste, values, std::ssize(elements), random);
      draw_each([&] { return source.Next(); });
      break;
    }
    case Need::Kind::kCastable:
      draw_each([&] { return Scalar::Float(static_cast<double>(random.Between(0, 60)) / 4); });
      break;
    case Need::Kind::kDivisor:
      draw_each([&] { return DrawDivisor(dtype, random); });
      break;
    case Need::Kind::kIndices:
      draw_each([&] { return Scalar::Int(random.Between(0, need.bound.constant() - 1)); });
      break;
    case Need::Kind::kDistinctIndices:
      DrawDistinctIndices(layout.shape, need, random, elements);
      break;
  }
  ASSIGN_OR_RETURN(BufferPtr storage, DefaultAllocator().Allocate(Span(layout) * SizeOf(dtype)));
  if (!elements.empty() && (layout.offset > 0 || !IsDense(layout))) Poison(dtype, *storage, random);
  WriteElements(elements, {dtype, layout, storage});
  return storage;
}

}  // namespace stridewise
