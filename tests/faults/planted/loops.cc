// Faults in how a loop is cut up: vector tails, tile edges, and the sizes at which work is split.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/algorithm/container.h"
#include "tests/faults/planted/kinds.h"

namespace stridewise::faults {
namespace {

double TotalOf(Reals x) { return absl::c_accumulate(x, 0.0); }

// Leaves out the elements after the last whole step of `Width`.
template <int Width>
void DropTailOfSum(const Kernel& k) {
  k.ReduceReals([](Reals x, double) { return TotalOf(x.first(x.size() / Width * Width)); });
}

void Clear(const Kernel& k, const Array& part) { k.task().Fill(k.task().Number(Scalar()), part); }

int64_t LastSize(const Layout& layout) { return layout.rank() == 0 ? 1 : layout.shape.back(); }

bool TransposesPartialTiles(const Site& s) {
  const Layout& from = s.layout();
  return from.rank() >= 2 && from.strides[from.rank() - 2] == 1 &&
         IsContiguous(s.result().layout) && HasTail(from.shape.back(), 8) &&
         HasTail(from.shape[from.rank() - 2], 8);
}

void ForgetCarries(const Kernel& k) {
  k.MapLanes([](Reals x, absl::Span<double> y) {
    // The third block starts from the total of the second alone.
    for (size_t i = 64; i < x.size(); ++i) y[i] -= TotalOf(x.first(32));
  });
}

void MergeVariancesWithoutMeans(const Kernel& k) {
  k.ReduceReals([&](Reals x, double) {
    double squares = 0;
    for (size_t start = 0; start < x.size(); start += 64) {
      const Reals chunk = x.subspan(start, 64);
      const double mean = TotalOf(chunk) / static_cast<double>(chunk.size());
      for (const double each : chunk) squares += (each - mean) * (each - mean);
    }
    const double variance = squares / (static_cast<double>(x.size()) - Correction(k.node()));
    return k.Is("std std_mean") ? std::sqrt(variance) : variance;
  });
}

constexpr Fault kLoopFaults[] = {
    {"sum-drops-vector-tail",
     "An f32 sum leaves out what follows its last whole vector of 8.",
     {"sum", [](const Site& s) { return s.on(DType::kF32) && HasTail(s.lane_length(), 8); },
      DropTailOfSum<8>},
     "return input(f32, [11]).sum()"},
    {"f16-tail-of-one-is-unwritten",
     "Elementwise ops on f16 skip a last element that is alone in its vector of 16.",
     {"elementwise",
      [](const Site& s) { return s.on(DType::kF16) && s.size() > 16 && s.size() % 16 == 1; },
      [](const Kernel& k) { StoreReal(k.out(), k.size() - 1, 0); }},
     "return exp(input(f16, [17]))"},
    {"mean-skips-last-full-vector",
     "A mean's loop ends one vector early when the length is a multiple of 16.",
     {"mean",
      [](const Site& s) {
        return s.on_floats() && s.lane_length() > 0 && s.lane_length() % 16 == 0;
      },
      [](const Kernel& k) {
        k.ReduceReals([](Reals x, double) {
          return TotalOf(x.first(x.size() - 16)) / static_cast<double>(x.size());
        });
      }},
     "return input(f32, [32]).mean()"},
    {"amax-pads-tail-with-zeros",
     "The masked load of an amax's last vector fills the idle lanes with 0.",
     {"amax", [](const Site& s) { return s.on_floats() && HasTail(s.lane_length(), 8); },
      [](const Kernel& k) { k.MapResult([](double y) { return y < 0 ? 0 : y; }); }},
     "return amax(input(f32, [9], low=-2, high=-1))"},
    {"product-skips-edge-tile",
     "A product never writes the columns after its last whole tile of 16.",
     {"matmul", [](const Site& s) { return HasTail(LastSize(s.result().layout), 16); },
      [](const Kernel& k) {
        const int64_t width = k.out().shape().back();
        Clear(k, k.out().Narrow(k.out().rank() - 1, width / 16 * 16, width % 16));
      }},
     "return input(f32, [2, 3]) @ input(f32, [3, 17])"},
    {"dot-unrolling-loses-third-leftover",
     "A product's inner loop, unrolled by 4, handles one or two leftover terms but not three.",
     {"matmul",
      [](const Site& s) {
        const int64_t depth = LastSize(s.layout());
        return s.on_floats() && s.operand_count() == 2 && !s.Is("outer") && depth > 4 &&
               depth % 4 == 3;
      },
      [](const Kernel& k) {
        k.MapDots([](Reals a, Reals b, double) {
          return std::inner_product(a.begin(), a.end() - 1, b.begin(), 0.0);
        });
      }},
     "return input(f32, [2, 7]) @ input(f32, [7, 2])"},
    {"transpose-misses-corner-tile",
     "A transposing copy in tiles of 8 by 8 covers both edges, but not the corner between them.",
     {"contiguous reshape flatten", TransposesPartialTiles,
      [](const Kernel& k) { StoreInteger(k.out(), k.size() - 1, 0); }},
     "return input(f32, [9, 10]).t().contiguous()"},
    {"cumsum-carries-one-block-only",
     "A cumsum in blocks of 32 adds the total of the block before, not of all before.",
     {"cumsum", [](const Site& s) { return s.on_floats() && s.lane_length() > 64; }, ForgetCarries},
     "return cumsum(input(f32, [70], low=1, high=2), 0)"},
    {"variance-merges-chunks-without-means",
     "Merging the variances of chunks of 64 leaves out the term for their different means.",
     {"var std var_mean std_mean", [](const Site& s) { return s.lane_length() > 64; },
      MergeVariancesWithoutMeans},
     "return var(arange(100, dtype=f32))"},
    {"count-nonzero-in-byte-lanes",
     "count_nonzero counts in a byte, which wraps at 256.",
     {"count_nonzero", [](const Site& s) { return s.lane_length() >= 256; },
      [](const Kernel& k) { k.MapResult([](double y) { return std::fmod(y, 256); }); }},
     "return count_nonzero(ones([300]))"},
    {"softmax-sums-first-1024",
     "A softmax keeps a row in registers, and sums only the 1,024 elements that fit.",
     {"softmax", [](const Site& s) { return s.lane_length() > 1024; },
      [](const Kernel& k) {
        k.MapLanes([](Reals, absl::Span<double> y) {
          const double covered = TotalOf(y.first(1024));
          for (double& share : y) share /= covered;
        });
      }},
     "return softmax(input(f32, [1100]), 0)"},
    {"argmax-forgets-chunk-start",
     "Past 4,096 elements argmax works in chunks, and gives a position within the winning one.",
     {"argmax argmin", [](const Site& s) { return s.lane_length() > 4096; },
      [](const Kernel& k) { k.MapResult([](double y) { return std::fmod(y, 2048); }); }},
     "return argmax(arange(4100))"},
    {"threads-leave-remainder-of-elements",
     "Past 4,096 elements an elementwise op gives each of 4 threads size / 4, and none the rest.",
     {"elementwise", [](const Site& s) { return s.size() > 4096 && s.size() % 4 != 0; },
      [](const Kernel& k) {
        for (int64_t i = k.size() / 4 * 4; i < k.size(); ++i) StoreInteger(k.out(), i, 0);
      }},
     "return exp(input(f32, [4097]))"},
    {"parallel-sum-drops-last-chunk",
     "Past 32,768 elements a sum is split into chunks of 4,096, and loses the partial one.",
     {"sum nansum",
      [](const Site& s) { return s.lane_length() > 32768 && HasTail(s.lane_length(), 4096); },
      DropTailOfSum<4096>},
     "return ones([33000]).sum()"},
    {"movement-index-has-15-bits",
     "Ops that move elements index in 16 signed bits, and start over at 32,768.",
     {"movement", [](const Site& s) { return s.size() > 32768; },
      [](const Kernel& k) {
        for (int64_t i = 32768; i < k.size(); ++i) k.out().Copy(i, k.out(), i % 32768);
      }},
     "return flip(arange(32770), [0])"},
    {"cat-batches-three-operands",
     "cat and stack pass three operands to a launch, and fill the later places from the first.",
     {"cat stack",
      [](const Site& s) { return s.operand_count() > 3 && s.layout(3).shape == s.layout(0).shape; },
      [](const Kernel& k) {
        ValueIds tensors = k.node().Operands("tensors");
        tensors[3] = tensors[0];
        k.RedoWith("tensors", tensors);
      }},
     "x = input(f32, [2])\nreturn stack([x, x, x, -x])"},
    {"any-skips-bytes-after-last-word",
     "any reads bools 8 at a time, and never looks at the rest.",
     {"any",
      [](const Site& s) { return s.value().dtype == DType::kBool && HasTail(s.lane_length(), 8); },
      [](const Kernel& k) {
        k.ReduceReals([](Reals x, double) { return TotalOf(x.first(x.size() / 8 * 8)); });
      }},
     "return any(arange(9) == 8)"},
    {"cummin-restarts-every-128",
     "cummin works in blocks of 128, and does not carry the minimum over.",
     {"cummin", [](const Site& s) { return s.on_floats() && s.lane_length() > 128; },
      [](const Kernel& k) {
        k.MapLanes([](Reals x, absl::Span<double> y) {
          for (size_t i = 128; i < x.size(); ++i)
            y[i] = i % 128 == 0 ? x[i] : std::fmin(y[i - 1], x[i]);
        });
      }},
     "v, i = cummin(arange(130, dtype=f32), 0)\nreturn v"},
};

}  // namespace

absl::Span<const Fault> LoopFaults() { return kLoopFaults; }

}  // namespace stridewise::faults
