// The bounds on means and variances, against the ways in which kernels compute them.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/program/text/parse.h"
#include "core/reference/oracle.h"
#include "tests/status_matchers.h"

namespace stridewise::reference {
namespace {

using Floats = absl::Span<const float>;

struct Running {
  float count = 0;
  float mean = 0;
  float squares = 0;
};

Running ByWelford(Floats x) {
  Running state;
  for (const float value : x) {
    const float delta = value - state.mean;
    state.mean += delta * (1 / ++state.count);
    state.squares += delta * (value - state.mean);
  }
  return state;
}

Running ByChan(Floats x, std::mt19937& random) {
  if (x.size() == 1 || random() % 4 == 0) return ByWelford(x);
  const size_t cut = 1 + (random() % (x.size() - 1));
  const Running a = ByChan(x.first(cut), random);
  const Running b = ByChan(x.subspan(cut), random);
  const float share = b.count / (a.count + b.count);
  const float delta = b.mean - a.mean;
  return {a.count + b.count, a.mean + (delta * share),
          a.squares + b.squares + (delta * delta * a.count * share)};
}

Running ByTwoPasses(Floats x) {
  const auto count = static_cast<float>(x.size());
  Running state{count, std::accumulate(x.begin(), x.end(), 0.0F) * (1 / count)};
  for (const float value : x) state.squares += (value - state.mean) * (value - state.mean);
  return state;
}

Running ByMeanSquare(Floats x) {
  Running state = ByTwoPasses(x);
  state.squares = std::inner_product(x.begin(), x.end(), x.begin(), 0.0F) -
                  (state.count * state.mean * state.mean);
  return state;
}

class MomentsBound {
 public:
  explicit MomentsBound(size_t count)
      : program_(
            ParseProgram(absl::StrCat("return var_mean(input(f32, [", count, "]), correction=0)"))
                .value()) {}

  void Find(std::vector<float>& x) {
    const auto buffer = std::make_shared<Buffer>(reinterpret_cast<std::byte*>(x.data()),
                                                 x.size() * sizeof(float), [] {});
    const Acceptance acceptance = Accept(program_, {buffer}, strict_).value();
    variance_ = acceptance.outputs[0][0].interval();
    mean_ = acceptance.outputs[1][0].interval();
  }

  bool Holds(const Running& state) const {
    return mean_.Contains(state.mean) && variance_.Contains(state.squares / state.count);
  }

 private:
  Program program_;
  Accuracy strict_;
  Interval variance_;
  Interval mean_;
};

TEST(MomentsTest, AdmitStableAlgorithmsInAnyOrder) {
  std::mt19937 random(1);
  for (const size_t count : {2, 3, 4, 5, 8, 17, 100}) {
    MomentsBound bound(count);
    std::vector<float> x(count);
    for (int trial = 0; trial < 1000; ++trial) {
      // Few levels make rounding errors repeat, and sorted data make them add up.
      const float offset = trial % 3 == 0 ? 0 : std::ldexp(1.001F, static_cast<int>(random() % 16));
      const uint32_t levels = trial % 5 == 0 ? 2 : 1U << 20U;
      const float width = 1 + (static_cast<float>(random() % 1000) / 997);
      for (float& value : x)
        value =
            offset +
            (width * ((static_cast<float>(random() % levels) / static_cast<float>(levels)) - 0.4F));
      if (trial % 2 == 0) std::sort(x.begin(), x.end());
      bound.Find(x);
      ASSERT_TRUE(bound.Holds(ByWelford(x)) && bound.Holds(ByChan(x, random)) &&
                  bound.Holds(ByTwoPasses(x)))
          << testing::PrintToString(x);
    }
  }
}

TEST(MomentsTest, RefuseTheMeanSquareLessTheSquaredMean) {
  std::vector<float> x = {1000.1F, 1000.7F, 999.4F, 1000.2F};
  MomentsBound bound(x.size());
  bound.Find(x);
  EXPECT_FALSE(bound.Holds(ByMeanSquare(x)));
}

}  // namespace
}  // namespace stridewise::reference
