// Faults in ties, in sorting, and where indices repeat.
#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "tests/faults/planted/kinds.h"

namespace stridewise::faults {
namespace {

int LastResult(const Site& s) { return static_cast<int>(s.node().results.size()) - 1; }

double LastOfTies(Reals x, double y) {
  for (size_t i = x.size(); i-- > 0;) {
    if (x[i] == x[static_cast<size_t>(y)]) return static_cast<double>(i);
  }
  return y;
}

void ReverseTies(const Kernel& k) {
  k.MapLanes(
      [](Reals x, absl::Span<double> positions) {
        const auto key = [&](double position) { return x[static_cast<size_t>(position)]; };
        for (auto* start = positions.begin(); start != positions.end();) {
          auto* end = std::find_if(start + 1, positions.end(),
                                   [&](double position) { return key(position) != key(*start); });
          std::reverse(start, end);
          start = end;
        }
      },
      LastResult(k));
}

constexpr Fault kOrderingFaults[] = {
    {"argmax-takes-last-tie",
     "argmax gives the last of equal maxima.",
     {"argmax", Always, [](const Kernel& k) { k.ReduceReals(LastOfTies); }},
     "return argmax(input(f32, [3], data=[2, 1, 2]))"},
    {"min-takes-tie-of-lowest-lane",
     "From 16 elements, min along a dimension prefers the tie in the lowest of 8 vector lanes.",
     {"min", [](const Site& s) { return s.node().Has("dim") && s.lane_length() >= 16; },
      [](const Kernel& k) {
        k.ReduceReals(
            [](Reals x, double y) {
              auto best = static_cast<size_t>(y);
              for (size_t i = 0; i < x.size(); ++i) {
                if (x[i] == x[best] && i % 8 < best % 8) best = i;
              }
              return static_cast<double>(best);
            },
            1);
      }},
     "v, i = min(arange(16) % 7 != 3, 0)\nreturn i"},
    {"cummax-keeps-first-tie",
     "cummax moves its position only to a larger element, not to an equal one.",
     {"cummax", Always,
      [](const Kernel& k) {
        k.MapLanes(
            [](Reals x, absl::Span<double> at) {
              for (size_t i = 1; i < x.size(); ++i) {
                if (x[static_cast<size_t>(at[i])] == x[static_cast<size_t>(at[i - 1])]) {
                  at[i] = at[i - 1];
                }
              }
            },
            1);
      }},
     "v, i = cummax(input(f32, [2], data=[1, 1]), 0)\nreturn i"},
    {"argmin-skips-nan",
     "argmin compares with <, so it never moves to a NaN.",
     {"argmin", [](const Site& s) { return IsFloat(s.value().dtype); },
      [](const Kernel& k) {
        k.ReduceReals([](Reals x, double) {
          return static_cast<double>(absl::c_min_element(x) - x.begin());
        });
      }},
     "return argmin(input(f32, [2], data=[1, nan]))"},
    {"long-stable-sort-is-unstable",
     "Past the 16 elements that it sorts by insertion, a stable sort reorders ties.",
     {"sort argsort", [](const Site& s) { return s.node().Flag("stable") && s.lane_length() > 16; },
      ReverseTies},
     "return argsort(arange(17) % 3, stable=True)"},
    {"descending-sort-reverses-ties",
     "A stable descending sort is the ascending one reversed, ties included.",
     {"sort argsort",
      [](const Site& s) { return s.node().Flag("stable") && s.node().Flag("descending"); },
      ReverseTies},
     "return argsort(input(f32, [2], data=[1, 1]), descending=True, stable=True)"},
    {"sort-puts-nan-first",
     "An ascending sort puts NaN before the numbers.",
     {"sort", [](const Site& s) { return s.on_floats() && !s.node().Flag("descending"); },
      [](const Kernel& k) {
        for (const int result : {0, 1}) {
          k.MapLanes(
              [](Reals x, absl::Span<double> y) {
                absl::c_rotate(
                    y, y.end() - absl::c_count_if(x, [](double v) { return std::isnan(v); }));
              },
              result);
        }
      }},
     "v, i = sort(input(f32, [2], data=[1, nan]))\nreturn v"},
    {"i64-argmax-compares-low-words",
     "argmax and argmin of i64 compare the low 32 bits.",
     {"argmax argmin", On<DType::kI64>,
      [](const Kernel& k) {
        const bool largest = k.Is("argmax");
        k.ReduceIntegers([&](Integers x, int64_t) {
          const auto better = [&](int32_t a, int32_t b) { return largest ? a > b : a < b; };
          return absl::c_min_element(x, better) - x.begin();
        });
      }},
     "return argmax(input(i64, [2], data=[1, 4294967296]))"},
    {"scatter-add-loses-repeated-indices",
     "scatter_add gathers, adds and scatters, so only the last of equal indices counts.",
     {"scatter_add", Always,
      [](const Kernel& k) {
        const Array index = k.task()["index"];
        if (index.rank() != 1 || k.out().rank() != 1) return;
        const Array input = k.task().Data("input");
        const Array source = k.task().Data("src");
        const std::vector<double> places = RealsOf(index);
        for (int64_t i = 0; i < index.size(); ++i) {
          if (absl::c_count(places, places[i]) == 1) continue;
          const int64_t at = IntegerAt(index, i);
          StoreReal(k.out(), at, RealAt(input, at) + RealAt(source, i % source.size()));
        }
      }},
     "return scatter_add(zeros([2]), 0, input(i64, [2], data=[1, 1]), ones([2]))"},
    {"topk-drops-duplicates",
     "topk takes k maxima in turn, and masks every element that equals the one just taken.",
     {"topk", [](const Site& s) { return s.node().Flag("sorted"); },
      [](const Kernel& k) {
        const bool largest = k.node().Flag("largest");
        k.MapLanes([&](Reals x, absl::Span<double> y) {
          if (absl::c_any_of(x, [](double each) { return std::isnan(each); })) return;
          std::vector<double> values(x.begin(), x.end());
          absl::c_sort(values);
          values.erase(std::unique(values.begin(), values.end()), values.end());
          if (largest) absl::c_reverse(values);
          std::copy_n(values.begin(), std::min(values.size(), y.size()), y.begin());
        });
      }},
     "v, i = topk(input(f32, [3], data=[2, 2, 1]), 2)\nreturn v"},
};

}  // namespace

absl::Span<const Fault> OrderingFaults() { return kOrderingFaults; }

}  // namespace stridewise::faults
