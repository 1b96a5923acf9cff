#include "core/fuzz/judge.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "core/device/reference/reference_device.h"
#include "core/fuzz/device_target.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using ::testing::HasSubstr;

// Judges the reference's answer to `text`, after `edit` has changed it.
absl::StatusOr<Judgement> JudgeEdited(const std::string& text,
                                      const std::function<void(Answer&)>& edit,
                                      const Profile& profile = StrictProfile()) {
  ASSIGN_OR_RETURN(const Program program, ParseProgram(text));
  ASSIGN_OR_RETURN(const BoundInputs inputs, BindInputs(program));
  const Trial trial{&program, inputs.buffers};
  ASSIGN_OR_RETURN(std::vector<Answer> answers,
                   DeviceTarget(*MakeReferenceDevice()).Run({trial}, StopToken::Never()));
  edit(answers[0]);
  return Judge(trial, answers[0], profile);
}

std::function<void(Answer&)> Claiming(const std::vector<double>& values) {
  return [=](Answer& answer) {
    std::vector<Scalar> elements;
    elements.reserve(values.size());
    for (const double value : values) elements.push_back(Scalar::Float(value));
    WriteElements(elements, answer.outputs[0]);
    answer.inputs.clear();
  };
}

MATCHER_P2(HasVerdict, verdict, message, "") {
  if (!arg.ok()) return false;
  *result_listener << Name(arg->verdict) << ": " << arg->message;
  return arg->verdict == verdict && testing::Value(arg->message, HasSubstr(message));
}

struct Claim {
  std::string program;
  std::vector<double> values;  // Of the first output.
  bool is_strictly_correct;
  bool is_correct_by_default;
};

std::vector<Claim> Claims() {
  const std::string one = "x = input(f32, [], data=[1.0])\n";
  // exp may order the two equal elements either way. The one between is certainly smaller.
  const std::string close = "e = exp(input(f32, [3], data=[1.0, 0.5, 1.0]))\n";
  const std::string halves = "x = input(f16, [], data=[400.0])\n";
  const std::string offset = "x = input(f32, [3], data=[10000.0, 10001.0, 10002.0])\n";
  const std::string unscaled = "x = ones(1, 1)\nreturn addmm(x, x * inf, x, alpha=0)";
  const std::string ties = "x = input(i32, [2], data=[5, 5])\n";
  return {
      {one + "return exp(x)", {2.7182825}, true, true},   // 3 ulp above e.
      {one + "return exp(x)", {2.7182832}, false, true},  // 6 ulp.
      {one + "return exp(x)", {2.7183}, false, false},
      // Two calls of pow, each 7 ulp off.
      {one + "return vector_norm(x[None] * 43, 0.5)", {43.000065}, false, true},
      {one + "return stack([-x, x * 0]) @ stack([x * 0, -x])", {-0.0}, true, true},
      {one + "return x / 3", {0.33333331}, false, true},
      {one + "return -(x - x)", {0.0}, false, true},
      {one + "return x * 1e-40", {0.0}, false, true},
      {one + "return fmin(x * 0, x * 1e-40)", {1e-40}, false, true},
      {one + "return fmin(x * 0, x * 1e-40)", {1e-37}, false, false},
      {one + "return floor(exp(x) - 2.7182818)", {-1}, true, true},
      {one + "return floor(exp(x) - 2.7182818)", {0}, true, true},
      {one + "return floor(exp(x) - 2.7182818)", {1}, false, false},
      {halves + "return (x * x).to(f32)", {160000}, false, true},
      {halves + "return isinf(x * x)", {0}, false, true},
      {offset + "return var(x)", {1.0001}, true, true},
      {offset + "return var(x)", {0}, false, false},  // What E[x^2] - E[x]^2 gives.
      {offset + "return sum(x)", {30003.002}, false, false},
      // What fma(x, scale, -mean * scale) gives.
      {one + "return layer_norm(x[None] * 6, [1], eps=0.5)", {1.2e-7}, true, true},
      {close + "return argmax(e)", {2}, true, true},
      {close + "return argmax(e)", {1}, false, false},
      {close + "return argsort(e)", {1, 2, 0}, true, true},
      {close + "return argsort(e)", {1, 2, 2}, false, false},
      {close + "return cummax(e, 0).indices", {0, 0, 1}, false, false},
      {close + "return arange(10, 13).gather(0, argmax(e))", {12}, true, true},
      {close + "return arange(10, 13).gather(0, argmax(e))", {13}, false, false},
      // The sum starts from the bias, and so loses it.
      {"x = input(f32, [2], data=[4096.0, -4096.0])\nreturn 1e-4 + x @ ones(2)", {0}, false, true},
      {"x = input(f32, [2], data=[4096.0, -4096.0])\nreturn 1.0 + x @ ones(2)", {0}, false, false},
      // What exp(fma(a, b, -max)) gives.
      {one + "return softmax((x[None] * 250) * 9000001, 0)", {std::nan("")}, false, true},
      {one + "return softmax((x[None] * 250) * 9001.1, 0)", {std::nan("")}, false, false},
      {one + "return addcmul(x * 0, x * 1.3101618, x * 1.3929026, value=3)",
       {5.474784},
       true,
       true},
      {unscaled, {1}, true, true},
      {unscaled, {std::nan("")}, true, true},
      {unscaled, {2}, false, false},
      {ties + "return argmax(x)", {1}, false, false},
      {ties + "return argsort(x)", {1, 0}, false, true},
      {ties + "return argsort(x, stable=True)", {1, 0}, false, false},
      {one + "y = stack([x, x])\ny[0].exp_()\nreturn y.view(i32)", {7, 0x3F800000}, true, true},
      {one + "y = stack([x, x])\ny[0].exp_()\nreturn y.view(i32)", {7, 7}, false, false},
  };
}

TEST(JudgeTest, AcceptsJustWhatEachProfileAllows) {
  for (const Claim& claim : Claims()) {
    SCOPED_TRACE(claim.program + "\n" + testing::PrintToString(claim.values));
    const auto has_verdict = [](bool is_correct) {
      return HasVerdict(is_correct ? Verdict::kPass : Verdict::kWrongResult, "");
    };
    EXPECT_THAT(JudgeEdited(claim.program, Claiming(claim.values)),
                has_verdict(claim.is_strictly_correct));
    EXPECT_THAT(JudgeEdited(claim.program, Claiming(claim.values), DefaultProfile()),
                has_verdict(claim.is_correct_by_default));
  }
}

TEST(JudgeTest, ReportsTheFirstBadElementAndCountsTheRest) {
  ASSERT_OK_AND_ASSIGN(const Judgement judgement,
                       JudgeEdited("x = input(f32, [2, 2], data=[1, 2, 3, 4])\nreturn x.T * 2",
                                   Claiming({2, 6, 5, 9})));
  EXPECT_EQ(judgement.message, "output 0 at [1, 0] is 5.0, expected 4.0 (and 1 more)");
  EXPECT_EQ(judgement.bad_elements, 2);
}

TEST(JudgeTest, ChecksTheInputsAfterTheRunWithTheirGaps) {
  const std::string input = "x = input(u8, [2], strides=[2], storage=[1, 9, 2])\n";
  const auto clobber_gap = [](Answer& answer) { answer.inputs[0]->data()[1] = std::byte{7}; };
  for (const char* rest : {"return x + 1", "x += 1\nreturn x"}) {
    EXPECT_THAT(JudgeEdited(input + rest, clobber_gap),
                HasVerdict(Verdict::kWrongResult, "the storage of x at [1] is 7, expected 9"));
  }
}

TEST(JudgeTest, ChecksMetadata) {
  const std::string text = "x = input(f32, [2, 2], data=[1, 1, 1, 1])\nreturn x.T, x * 1, x @ x";
  const auto wrong = [](const char* why) { return HasVerdict(Verdict::kWrongMetadata, why); };
  EXPECT_THAT(JudgeEdited(text, [](Answer& a) { a.outputs.pop_back(); }), wrong("3 outputs"));
  EXPECT_THAT(JudgeEdited(text, [](Answer& a) { a.outputs[1].dtype = DType::kI32; }),
              wrong("output 1 has dtype i32, not f32"));
  EXPECT_THAT(JudgeEdited(text, [](Answer& a) { a.outputs[1].layout = ContiguousLayout({4}); }),
              wrong("shape [4]"));
  EXPECT_THAT(JudgeEdited(text, [](Answer& a) { a.outputs[1].buffer = a.inputs[0]; }),
              wrong("output 1 wrongly shares its storage with x"));
  EXPECT_THAT(JudgeEdited(text, [](Answer& a) { a.inputs[0] = nullptr; }), wrong("storage of x"));
}

TEST(JudgeTest, ChecksQuantization) {
  EXPECT_THAT(JudgeEdited("return input(qu8, [2], scale=0.5, zero_point=3)",
                          [](Answer& a) { a.outputs[0].quantization.zero_point = 0; }),
              HasVerdict(Verdict::kWrongMetadata, "zero_point=0, not scale=0.5, zero_point=3"));
}

TEST(JudgeTest, ChecksStridesOnlyWhereTheyAreSpecified) {
  const auto transpose = [](Answer& answer) { answer.outputs[0].layout.strides = {1, 2}; };
  const auto forget_layouts = [&](Answer& answer) {
    transpose(answer);
    answer.has_layouts = false;
  };
  const std::string input = "x = ones(2, 2)\nreturn ";
  const auto wrong = HasVerdict(Verdict::kWrongMetadata, "strides [1, 2], not [2, 1]");
  const auto right = HasVerdict(Verdict::kPass, "");
  EXPECT_THAT(JudgeEdited(input + "x + x", transpose, DefaultProfile()), wrong);
  EXPECT_THAT(JudgeEdited(input + "x.T @ x + x", transpose, DefaultProfile()), right);
  EXPECT_THAT(JudgeEdited(input + "x.T @ x + x", transpose), wrong);
  EXPECT_THAT(JudgeEdited(input + "x + x", forget_layouts), right);
}

TEST(JudgeTest, ExpectsAnErrorJustWhereOneIsDue) {
  const auto fail = [](Answer& answer) { answer = {Outcome::kError, "no luck"}; };
  const auto finish = [](Answer& answer) {
    answer = {.outputs = {*AllocateTensor(DType::kI64, {}, DefaultAllocator())}};
  };
  const std::string zero = "n = input(i64, [], data=[0])\nreturn ";
  EXPECT_THAT(JudgeEdited(zero + "n // n", fail), HasVerdict(Verdict::kPass, ""));
  EXPECT_THAT(JudgeEdited(zero + "n // n", finish),
              HasVerdict(Verdict::kWrongResult, "expected an error"));
  EXPECT_THAT(JudgeEdited(zero + "n // 2", fail), HasVerdict(Verdict::kError, "no luck"));
  EXPECT_THAT(JudgeEdited(zero + "n // (exp(n + 1) > 2.7182818)", fail),
              HasVerdict(Verdict::kPass, ""));
}

TEST(JudgeTest, ExcusesATargetThatDoesNotCheckOperandsOnlyWhereOneIsBad) {
  Profile trusting = DefaultProfile();
  trusting.checks_operands = false;
  const auto crash = [](Answer& answer) { answer = {Outcome::kCrash, "SIGFPE"}; };
  const std::string zero = "n = input(i64, [], data=[0])\nreturn ";
  EXPECT_THAT(JudgeEdited(zero + "n // n", crash, trusting), HasVerdict(Verdict::kUnsupported, ""));
  EXPECT_THAT(JudgeEdited(zero + "n // 2", crash, trusting), HasVerdict(Verdict::kCrash, "SIGFPE"));
}

TEST(JudgeTest, SaysHowMuchOfEachKindOfOutputWasPinned) {
  ASSERT_OK_AND_ASSIGN(const Judgement judgement,
                       JudgeEdited("x = input(f32, [3])\nnoise = input(f64, [5000])\n"
                                   "return exp(x), sum(noise)",
                                   [](Answer&) {}));
  const Tightness& tightness = judgement.tightness;
  EXPECT_EQ(tightness.overall.value(), 0.75);
  EXPECT_EQ(tightness.by_dtype.at("f32").value(), 1);
  EXPECT_EQ(tightness.by_family.at("reductions").value(), 0);
}

TEST(JudgeTest, JudgesAgainUnderPermittedRewrites) {
  Profile rewriting = StrictProfile();
  rewriting.rewrites = ProfileNamed("jax")->rewrites;
  const auto verdicts = [&](const std::string& text, const std::vector<double>& values) {
    return std::pair(JudgeEdited(text, Claiming(values))->verdict,
                     JudgeEdited(text, Claiming(values), rewriting)->verdict);
  };
  const auto permitted = std::pair(Verdict::kWrongResult, Verdict::kPass);
  const auto wrong = std::pair(Verdict::kWrongResult, Verdict::kWrongResult);
  const std::string x = "x = input(f32, [2], data=[95.0, -120.0])\n";
  EXPECT_EQ(verdicts(x + "return log(exp(x))", {95, -120}), permitted);
  EXPECT_EQ(verdicts(x + "return log(exp(x))", {95, -121}), wrong);
  EXPECT_EQ(verdicts(x + "return x.exp_().log_() + 1", {96, -119}), permitted);
  EXPECT_EQ(verdicts(x + "e = exp(x)\nx += 1\nreturn log(e)", {95, -120}), permitted);
  EXPECT_EQ(verdicts(x + "e = exp(x)\ne[1] = 1\nreturn log(e)", {95, -120}), wrong);
  // The first rewrite makes the place for the second.
  EXPECT_EQ(verdicts(x + "return log(exp(x) * exp(x))", {190, -240}), permitted);
  EXPECT_EQ(verdicts("x = input(f32, [1], data=[1e30])\nreturn x / x / x", {0}), permitted);
  EXPECT_EQ(verdicts(x + "return log2(exp(x))", {95 * 1.442695F, -120 * 1.442695F}), permitted);
  // Through views, and ops that have nothing to do.
  EXPECT_EQ(verdicts(x + "return log(exp(x)[None].sum(0))", {95, -120}), permitted);
  const std::string turned = x + "return log(exp(stack([x, x * 2])).T.reshape(4)[1:])";
  EXPECT_EQ(verdicts(turned, {190, -120, -240}), permitted);
  EXPECT_EQ(verdicts(turned, {-120, 190, -240}), wrong);
  const std::string rows =
      "x = input(f32, [2, 2], data=[4096, -4096, 1e-4, 0])\nreturn x.sum(1).sum()";
  EXPECT_EQ(verdicts(rows, {0}), permitted);
  EXPECT_EQ(verdicts(rows, {1}), wrong);
  EXPECT_EQ(verdicts(x + "return log2(pow(x * 0 - 1, x * 0 + 1))", {0, 0}), permitted);
  EXPECT_EQ(verdicts(x + "return (x < 0).to(f32) * (x * inf)", {0, -HUGE_VAL}), permitted);
  EXPECT_EQ(verdicts(x + "return (x < 0).to(f32) * (x * inf)", {0, 0}), wrong);
}

TEST(JudgeTest, LetsAMaximumThatDropsNanLoseWhatCameBeforeIt) {
  const auto verdict = [](const std::string& data, double value) {
    const std::string text = "return input(f32, [3], data=" + data + ").amax()";
    return JudgeEdited(text, Claiming({value}), *ProfileNamed("onnxruntime"))->verdict;
  };
  EXPECT_EQ(verdict("[5, nan, 1]", 1), Verdict::kPass);
  EXPECT_EQ(verdict("[5, nan, 1]", 6), Verdict::kWrongResult);
  EXPECT_EQ(verdict("[5, 2, 1]", 1), Verdict::kWrongResult);
}

TEST(JudgeTest, MapsWhereTheWrongElementsLie) {
  const auto map_of = [](const std::string& shape, const std::vector<int64_t>& wrong) {
    const auto spoil = [&](Answer& answer) {
      for (const int64_t i : wrong) answer.outputs[0].buffer->data()[i] = std::byte{1};
    };
    return JudgeEdited("return zeros(" + shape + ", dtype=u8)", spoil)->wrong_map.value();
  };
  const WrongMap small = map_of("2, 1, 3", {2, 4});
  EXPECT_EQ(std::pair(small.rows, small.columns), std::pair(int64_t{2}, int64_t{3}));
  EXPECT_THAT(small.shares, testing::ElementsAre(0, 0, 255, 0, 255, 0));

  const WrongMap wrapped = map_of("130", {129});
  EXPECT_EQ(std::pair(wrapped.rows, wrapped.columns), std::pair(int64_t{3}, int64_t{64}));
  EXPECT_EQ(wrapped.shares.size(), 130);
  EXPECT_EQ(wrapped.shares.back(), 255);

  // Each cell has 2 by 16 elements.
  const WrongMap large = map_of("128, 1024", {1024 + 16});
  EXPECT_EQ(large.shares[1], 8);
  EXPECT_EQ(std::count(large.shares.begin(), large.shares.end(), 0), (64 * 64) - 1);
}

}  // namespace
}  // namespace stridewise
