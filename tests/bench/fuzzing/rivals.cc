#include "tests/bench/fuzzing/rivals.h"

#include <cmath>
#include <vector>

#include "absl/algorithm/container.h"

namespace stridewise::bench {
namespace {

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// _DTYPE_PRECISIONS in torch/testing/_comparison.py, as of PyTorch 2.14.
Tolerance TorchTolerance(DType dtype) {
  if (dtype == DType::kF16) return {1e-3, 1e-5};
  if (dtype == DType::kBF16) return {1.6e-2, 1e-5};
  if (dtype == DType::kF64) return {1e-7, 1e-7};
  if (dtype == DType::kF32 || IsQuantized(dtype)) return {1.3e-6, 1e-5};
  return {};
}

// A long double holds every i64, and sums of f64 do not overflow in it.
std::vector<long double> ValuesOf(const Tensor& tensor) {
  const auto [scale, zero_point] = tensor.quantization;
  std::vector<long double> values;
  for (const Scalar element : ReadElements(tensor)) {
    const long double stored =
        element.is_float() ? element.ToDouble() : static_cast<long double>(element.ToInt());
    values.push_back(IsQuantized(tensor.dtype) ? (stored - zero_point) * scale : stored);
  }
  return values;
}

bool IsClose(long double actual, long double expected, Tolerance tolerance) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return true;
  const long double error = std::abs(actual - expected);
  return std::isfinite(error) &&
         error <= tolerance.absolute + (tolerance.relative * std::abs(expected));
}

}  // namespace

std::array<bool, kRivalNames.size()> RivalsObject(const Answer& answer, const Answer& reference) {
  const auto have_one_type = [](const Tensor& a, const Tensor& b) {
    return a.dtype == b.dtype && a.layout.shape == b.layout.shape;
  };
  if (answer.outcome != reference.outcome ||
      !absl::c_equal(answer.outputs, reference.outputs, have_one_type)) {
    return {true, true, true};
  }
  std::array<bool, kRivalNames.size()> objects{};
  for (size_t i = 0; i < answer.outputs.size(); ++i) {
    const std::vector<long double> actual = ValuesOf(answer.outputs[i]);
    const std::vector<long double> expected = ValuesOf(reference.outputs[i]);
    const auto are_all_close = [&](Tolerance tolerance) {
      return absl::c_equal(actual, expected,
                           [&](auto a, auto b) { return IsClose(a, b, tolerance); });
    };
    objects[0] |= !are_all_close(TorchTolerance(answer.outputs[i].dtype));
    objects[1] |= !are_all_close({1e-2, 1e-3});
    objects[2] |=
        !IsClose(absl::c_accumulate(actual, 0.0L), absl::c_accumulate(expected, 0.0L), {0.05});
  }
  return objects;
}

}  // namespace stridewise::bench
