// Faults of accuracy: narrow accumulators, rough functions, unstable formulas and wrong rounding.
#include <bit>
#include <cmath>
#include <numbers>
#include <string>

#include "tests/faults/planted/kinds.h"

namespace stridewise::faults {
namespace {

double SumInDType(Reals x, DType dtype) {
  double sum = 0;
  for (const double term : x) sum = RoundTo(dtype, sum + term);
  return sum;
}

// Keeps the leading `bits` of an f32's significand.
double Truncated(double x, unsigned bits) {
  if (!std::isfinite(x)) return x;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(static_cast<float>(x)) &
                              (~0U << (24 - bits)));
}

struct RawMoments {
  float mean = 0;
  float variance = 0;
};

RawMoments MomentsInOnePass(Reals x) {
  float sum = 0;
  float squares = 0;
  for (const double each : x) {
    sum += static_cast<float>(each);
    squares += static_cast<float>(each * each);
  }
  const auto count = static_cast<float>(x.size());
  return {sum / count, (squares / count) - (sum / count * (sum / count))};
}

double SumOfExponentials(Reals x, DType dtype) {
  double sum = 0;
  for (const double each : x) sum += RoundTo(ArithmeticDType(dtype), std::exp(each));
  return sum;
}

template <float Function(float)>
void ComputeInF32(const Kernel& k) {
  k.MapReals([](double a, double, double) { return Function(static_cast<float>(a)); });
}

float LogOfOnePlus(float x) { return std::log(1 + x); }
float ExpLessOne(float x) { return std::exp(x) - 1; }

constexpr Fault kPrecisionFaults[] = {
    {"f16-sum-accumulator",
     "An f16 sum accumulates in f16.",
     {"sum", On<DType::kF16>,
      [](const Kernel& k) {
        k.ReduceReals([](Reals x, double) { return SumInDType(x, DType::kF16); });
      }},
     "return input(f16, [3], data=[2048, 1, 1]).sum()"},
    {"bf16-mean-accumulator-down-columns",
     "A bf16 mean that leaves the last dimension accumulates in its bf16 result.",
     {"mean",
      [](const Site& s) {
        return s.on(DType::kBF16) && s.layout().rank() > 1 &&
               !Contains(s.lane_dims(), s.layout().rank() - 1);
      },
      [](const Kernel& k) {
        k.ReduceReals([](Reals x, double) {
          return SumInDType(x, DType::kBF16) / static_cast<double>(x.size());
        });
      }},
     "return input(bf16, [4, 1], data=[256, 1, 1, 0]).mean(0)"},
    {"f16-product-accumulator",
     "An f16 product accumulates in f16.",
     {"matmul", [](const Site& s) { return s.on(DType::kF16) && s.operand_count() == 2; },
      [](const Kernel& k) {
        k.MapDots([](Reals a, Reals b, double) {
          double sum = 0;
          for (size_t i = 0; i < a.size(); ++i) sum = RoundTo(DType::kF16, sum + (a[i] * b[i]));
          return sum;
        });
      }},
     "return dot(input(f16, [3], data=[2048, 1, 1]), ones([3], dtype=f16))"},
    {"bf16-cumsum-accumulator",
     "A bf16 cumsum goes on from its last rounded result.",
     {"cumsum", On<DType::kBF16>,
      [](const Kernel& k) {
        k.MapLanes([](Reals x, absl::Span<double> y) {
          for (size_t i = 1; i < x.size(); ++i) y[i] = RoundTo(DType::kBF16, y[i - 1] + x[i]);
        });
      }},
     "return cumsum(input(bf16, [3], data=[256, 1, 1]), 0)"},
    {"f32-product-in-tf32",
     "An f32 product cuts its operands to 11 bits.",
     {"matmul", [](const Site& s) { return s.on(DType::kF32) && s.operand_count() == 2; },
      [](const Kernel& k) {
        k.MapDots([](Reals a, Reals b, double) {
          double sum = 0;
          for (size_t i = 0; i < a.size(); ++i) sum += Truncated(a[i], 11) * Truncated(b[i], 11);
          return sum;
        });
      }},
     "return input(f32, [2, 3]) @ input(f32, [3, 2])"},
    {"tanh-off-by-1e-4",
     "An f32 tanh has a relative error of 1e-4.",
     {"tanh", On<DType::kF32>,
      [](const Kernel& k) { k.MapResult([](double y) { return y * (1 + 1e-4); }); }},
     "return tanh(input(f32, [4]))"},
    {"erf-off-by-5e-6-in-one-piece",
     "One piece of an f32 erf's polynomial, from 0.5 to 1, has a relative error of 5e-6.",
     {"erf", On<DType::kF32>,
      [](const Kernel& k) {
        k.MapReals([](double a, double, double y) {
          return std::abs(a) > 0.5 && std::abs(a) < 1 ? y * (1 - 5e-6) : y;
        });
      }},
     "return erf(input(f32, [1], data=[0.75]))"},
    {"f64-exp-through-f32",
     "An f64 exp calls expf.",
     {"exp", On<DType::kF64>, ComputeInF32<::expf>},
     "return exp(input(f64, [4]))"},
    {"f64-number-passed-as-f32",
     "The number of an f64 operation reaches the kernel as an f32.",
     {"add sub mul div", [](const Site& s) { return s.on(DType::kF64) && s.number("other"); },
      [](const Kernel& k) {
        k.RedoWith("other", Scalar::Float(RoundTo(DType::kF32, *k.number("other"))));
      }},
     "return input(f64, [4]) * 0.1"},
    {"log1p-adds-one",
     "An f32 log1p is log(1 + x).",
     {"log1p", On<DType::kF32>, ComputeInF32<LogOfOnePlus>},
     "return log1p(input(f32, [1], data=[1e-5]))"},
    {"expm1-subtracts-one",
     "An f32 expm1 is exp(x) - 1.",
     {"expm1", On<DType::kF32>, ComputeInF32<ExpLessOne>},
     "return expm1(input(f32, [1], data=[1e-5]))"},
    {"sin-reduces-large-arguments-roughly",
     "Past 8,192, an f32 sin or cos reduces its argument by an f32 value of 2 pi.",
     {"sin cos", On<DType::kF32>,
      [](const Kernel& k) {
        const bool is_sine = k.Is("sin");
        k.MapReals([&](double a, double, double y) {
          const double reduced = std::fmod(a, 2 * std::numbers::pi_v<float>);
          if (std::abs(a) <= 8192) return y;
          return is_sine ? std::sin(reduced) : std::cos(reduced);
        });
      }},
     "return sin(input(f32, [1], data=[1e5]))"},
    {"gelu-always-approximates",
     "gelu takes the tanh formula unasked.",
     {"gelu", Always, [](const Kernel& k) { k.RedoWith("approximate", std::string("tanh")); }},
     "return gelu(input(f32, [1], data=[1.5]))"},
    {"variance-from-raw-moments",
     "An f32 variance is E[x^2] - E[x]^2.",
     {"var var_mean", [](const Site& s) { return s.on(DType::kF32) && s.lane_length() > 2; },
      [](const Kernel& k) {
        const auto count = static_cast<double>(k.lane_length());
        const double scale = count / std::fmax(count - Correction(k.node()), 0);
        k.ReduceReals([&](Reals x, double y) {
          const double variance = MomentsInOnePass(x).variance * scale;
          return std::isfinite(variance) ? variance : y;
        });
      }},
     "return var(input(f32, [3], data=[1000.1, 1000.2, 1000.3]))"},
    {"layer-norm-from-raw-moments",
     "An f32 layer_norm without weights takes its variance as E[x^2] - E[x]^2.",
     {"layer_norm", [](const Site& s) { return s.on(DType::kF32) && s.operand_count() == 1; },
      [](const Kernel& k) {
        k.MapLanes([&](Reals x, absl::Span<double> y) {
          const auto [mean, variance] = MomentsInOnePass(x);
          const double root = std::sqrt(std::fmax(variance, 0) + NormEpsilon(k.node(), k.dtype()));
          if (!std::isfinite(variance)) return;
          for (size_t i = 0; i < x.size(); ++i) y[i] = (x[i] - mean) / root;
        });
      }},
     "return layer_norm(input(f32, [3], data=[1000.1, 1000.2, 1000.3]), [3])"},
    {"softmax-without-max",
     "softmax does not subtract the maximum, so its exponentials overflow or vanish.",
     {"softmax", OnFloats,
      [](const Kernel& k) {
        k.MapLanes([&](Reals x, absl::Span<double> y) {
          const double sum = SumOfExponentials(x, k.dtype());
          for (size_t i = 0; i < x.size(); ++i) {
            y[i] = SumOfExponentials(x.subspan(i, 1), k.dtype()) / sum;
          }
        });
      }},
     "return softmax(input(f32, [2], data=[100, 101]), 0)"},
    {"logsumexp-without-max",
     "logsumexp does not subtract the maximum, so its exponentials overflow or vanish.",
     {"logsumexp", OnFloats,
      [](const Kernel& k) {
        k.ReduceReals([&](Reals x, double y) {
          const double sum = SumOfExponentials(x, k.dtype());
          return std::isnormal(sum) ? y : std::log(sum);
        });
      }},
     "return logsumexp(input(f32, [2], data=[100, 101]), 0)"},
    {"cast-to-bf16-truncates",
     "A cast from f32 to bf16 drops the low bits.",
     {"to",
      [](const Site& s) {
        return s.value().dtype == DType::kF32 && s.result().dtype == DType::kBF16;
      },
      [](const Kernel& k) {
        const Array x = k.task()["input"];
        for (int64_t i = 0; i < k.size(); ++i) StoreReal(k.out(), i, Truncated(RealAt(x, i), 8));
      }},
     "return input(f32, [1], data=[1.007]).to(bf16)"},
    {"round-takes-halves-away",
     "round takes halves away from zero, not to the even neighbour.",
     {"round", [](const Site& s) { return s.on_floats() && s.number("decimals") == 0; },
      [](const Kernel& k) { k.MapReals([](double a, double, double) { return std::round(a); }); }},
     "return round(input(f32, [1], data=[2.5]))"},
    {"f16-norm-squares-in-f16",
     "rms_norm squares f16 elements in f16, which overflows from 256.",
     {"rms_norm", On<DType::kF16>,
      [](const Kernel& k) {
        k.MapLanes([](Reals x, absl::Span<double> y) {
          for (const double each : x) {
            if (std::isfinite(each) && std::abs(each) >= 256) std::fill(y.begin(), y.end(), 0);
          }
        });
      }},
     "return rms_norm(input(f16, [2], data=[300, 1]), [2])"},
    {"f64-rsqrt-refined-once",
     "An f64 rsqrt is one Newton step from the f32 result, good to about 46 bits.",
     {"rsqrt", On<DType::kF64>,
      [](const Kernel& k) {
        k.MapReals([](double a, double, double y) {
          const double guess = static_cast<float>(y);
          return std::isnormal(guess) ? guess * (1.5 - (0.5 * a * guess * guess)) : y;
        });
      }},
     "return rsqrt(input(f64, [256], low=1, high=4))"},
};

}  // namespace

absl::Span<const Fault> PrecisionFaults() { return kPrecisionFaults; }

}  // namespace stridewise::faults
