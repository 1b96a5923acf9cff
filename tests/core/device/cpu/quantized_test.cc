// Quantized programs, on both devices and in the oracle.
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/device/cpu/cpu_device.h"
#include "core/device/reference/reference_device.h"
#include "core/program/inputs.h"
#include "core/program/text/parse.h"
#include "core/program/text/print.h"
#include "core/reference/oracle.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

std::string ShowTensors(const std::vector<Tensor>& tensors) {
  return absl::StrJoin(tensors, " | ", [](std::string* out, const Tensor& tensor) {
    *out += absl::StrJoin(ReadElements(tensor), " ", [&](std::string* list, Scalar value) {
      *list += ToString(value, tensor.dtype);
    });
    if (IsQuantized(tensor.dtype)) absl::StrAppend(out, " (", ToString(tensor.quantization), ")");
  });
}

absl::StatusOr<std::vector<Tensor>> RunOn(Device& device, const Program& program) {
  ASSIGN_OR_RETURN(const BoundInputs inputs, BindInputs(program));
  ASSIGN_OR_RETURN(const auto executable, device.Compile(program, StopToken::Never()));
  return executable->Run(inputs.buffers, {});
}

// The outputs, if the program gives the same on both devices and after being printed, and the
// strictest oracle accepts them.
absl::StatusOr<std::string> AgreedOutputs(const std::string& text) {
  static const std::unique_ptr<Device> kCpu = MakeCpuDevice().value();
  ASSIGN_OR_RETURN(const Program program, ParseProgram(text));
  ASSIGN_OR_RETURN(const Program printed, ParseProgram(PrintProgram(program)));
  ASSIGN_OR_RETURN(const std::vector<Tensor> fused, RunOn(*kCpu, program));
  ASSIGN_OR_RETURN(const std::vector<Tensor> plain, RunOn(*MakeReferenceDevice(), printed));
  ASSIGN_OR_RETURN(const BoundInputs inputs, BindInputs(program));
  const Accuracy strict;
  ASSIGN_OR_RETURN(const auto acceptance, reference::Accept(program, inputs.buffers, strict));
  for (size_t k = 0; k < plain.size(); ++k) {
    if (ShowTensors({fused[k]}) != ShowTensors({plain[k]})) {
      return Invalid("output ", k, " is ", ShowTensors({fused[k]}), " on cpu, and ",
                     ShowTensors({plain[k]}));
    }
    const std::vector<Scalar> elements = ReadElements(plain[k]);
    for (int64_t i = 0; i < std::ssize(elements); ++i) {
      if (acceptance.outputs[k][i].Contains(elements[i])) continue;
      return Invalid("the oracle refuses element ", i, " of output ", k);
    }
  }
  return ShowTensors(plain);
}

void ExpectOutputs(const std::string& text, const std::string& expected) {
  SCOPED_TRACE(text);
  ASSERT_OK_AND_ASSIGN(const std::string outputs, AgreedOutputs(text));
  EXPECT_EQ(outputs, expected);
}

TEST(QuantizedTest, GivesThePublishedResultOfNnapisRequantizingTest) {
  ExpectOutputs(
      R"(
a = input(qu8, [2, 1, 2], scale=0.084, zero_point=127, data=[139, 91, 79, 44])
b = input(qu8, [2, 1, 2], scale=0.05, zero_point=0, data=[22, 62, 82, 142])
c = input(qu8, [2, 1, 2], scale=0.089, zero_point=123, data=[136, 87, 76, 204])
d = input(qu8, [2, 1, 2], scale=0.029, zero_point=0, data=[45, 114, 148, 252])
return cat([a, b, c, d], 2, scale=0.1, zero_point=127))",
      "137 97 138 158 139 95 140 160 87 57 168 198 85 199 170 200 (scale=0.1, zero_point=127)");
}

// These stand for [[1, 2, 3], [4, 5, -1]].
constexpr const char* kPair =
    "a = input(qu8, [2, 3], scale=0.5, zero_point=3, data=[5, 7, 9, 11, 13, 1])\n"
    "b = input(torch.quint8, [2, 3], scale=0.25, zero_point=10, data=[14, 18, 22, 26, 30, 6])\n";

void ExpectStored(const std::string& expression, const std::string& expected) {
  ExpectOutputs(absl::StrCat(kPair, "return ", expression),
                expected + " (scale=0.5, zero_point=3)");
}

// The outputs are PyTorch 2.14.1's, on x86.
TEST(QuantizedTest, AgreesWithPyTorch) {
  ExpectOutputs(
      "x = input(f32, [9], data=[0.25, 0.75, 1.25, -0.25, -0.75, nan, inf, -inf, 1e20])\n"
      "return torch.quantize_per_tensor(x, 0.5, 3, torch.quint8).int_repr(), "
      "quantize_per_tensor(x[5:8], 0.5, 3, qi8).int_repr()",
      "3 5 5 3 1 255 255 0 255 | 127 127 -128");
  ExpectOutputs(
      absl::StrCat(kPair, "return a.dequantize(), b.int_repr() * b.q_scale() + a.q_zero_point()"),
      "1.0 2.0 3.0 4.0 5.0 -1.0 | 6.5 7.5 8.5 9.5 10.5 4.5");
  ExpectStored("cat([a, b])", "5 7 9 11 13 1 5 7 9 11 13 1");
  ExpectStored("stack([a, b])", "5 7 9 11 13 1 5 7 9 11 13 1");
  ExpectStored("add(a, b, scale=0.5, zero_point=3)", "7 11 15 19 23 0");
  ExpectStored("a.mean()", "8");
  ExpectStored("a.mean(0)", "8 10 5");
  ExpectStored("a[:0].mean(0)", "255 255 255");
  ExpectStored("a.max(0).values", "11 13 9");
  ExpectStored("a.sort().values", "5 7 9 1 11 13");
  ExpectStored("constant_pad_nd(a, [1, 0], 1.25)", "5 5 7 9 5 11 13 1");
  ExpectStored("a.fill_(1.25)", "5 5 5 5 5 5");
}

TEST(QuantizedTest, WorksOnWhatTheIntegersStandFor) {
  ExpectStored("a * b", "5 11 21 35 53 5");
  ExpectStored("add(a, b, alpha=-0.5)", "4 5 6 7 8 2");
  ExpectStored("100 * a", "203 255 255 255 255 0");
  ExpectStored("relu(a)", "5 7 9 11 13 3");
  ExpectStored("tril(a)", "5 3 3 11 13 3");
  ExpectStored("a.zero_()", "3 3 3 3 3 3");
  ExpectStored("a.copy_(arange(3.0))", "3 5 7 3 5 7");
  ExpectStored("a.split(2, 1)[1]", "9 1");
  ExpectStored("input(qu8, [1, 2], scale=0.5, zero_point=3, density=0)", "3 3");
}

TEST(QuantizedTest, RequantizingTakesTiesAwayFromZeroAndTheMeanToEven) {
  ExpectOutputs(
      "x = input(qi8, [2, 2], scale=1, zero_point=0, data=[0, 1, -5, -2])\n"
      "return cat([x], scale=2, zero_point=1).int_repr(), x.mean(1).int_repr()",
      "1 2 -2 0 | 0 -4");
}

TEST(QuantizedTest, DevicesAgreeOnAnyScales) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const bool is_signed = trial % 2 == 1;
    const auto quantization = [&] {
      const int range = trial < 8 ? 4 : 240;
      const int exponent = static_cast<int>(random() % range) - (range / 2);
      const double scale = std::ldexp(static_cast<double>(1 + (random() % 9)) / 10, exponent);
      return ToString(
          Quantization{scale, static_cast<int32_t>(random() % 256) - (is_signed ? 128 : 0)});
    };
    const std::array given = {quantization(), quantization(), quantization()};
    const std::string text =
        absl::StrFormat(R"(
a = input(%1$s, [6, 37], %2$s)
b = input(%1$s, [6, 37], strides=[1, 6], %3$s)
i = input(i64, [6, 2], low=0, high=37)
a[1:3] = b[0].dequantize()
return (cat([a, b], 1, %4$s), add(a, b, alpha=0.3, %4$s), a * b[0], relu(b) + 0.7, b.mean(1),
        amin(b, 0), quantize_per_tensor(a.dequantize(), dtype=%1$s, %4$s), topk(a, 3),
        gather(b, 1, i), scatter(b, 1, i, -0.4), b.masked_fill(a.int_repr() > 9, a[0, 0].dequantize())))",
                        is_signed ? "qi8" : "qu8", given[0], given[1], given[2]);
    EXPECT_THAT(AgreedOutputs(text), IsOk()) << text;
  }
}

TEST(QuantizedTest, RefusesWhatHasNoMeaning) {
  const std::vector<std::pair<const char*, const char*>> refusals = {
      {"input(qu8, [1], scale=0)", "positive 'scale'"},
      {"input(qu8, [1], scale=1e-50)", "positive 'scale'"},
      {"input(qu8, [1], scale=nan)", "positive 'scale'"},
      {"input(qi8, [1], scale=1, zero_point=128)", "'zero_point' from -128 to 127"},
      {"input(qu8, [1], scale=1, data=[-1])", "stored integers"},
      {"input(qu8, [1], scale=1, data=[0.5])", "stored integers"},
      {"input(u8, [1], scale=1)", "for the quantized dtypes"},
      {"exp(a)", "not defined on quantized tensors"},
      {"zeros(2, dtype=qu8)", "not defined on quantized tensors"},
      {"a + a.dequantize()", "mix with no other dtype"},
      {"cat([a, b], scale=1)", "given together"},
      {"cat([ones(1)], scale=1, zero_point=0)", "need quantized operands"},
      {"a.float()", "dequantize()"},
      {"ones(1).to(qu8)", "quantize_per_tensor"},
      {"ones(1).byte().view(qu8)", "quantize_per_tensor"},
      {"quantize_per_tensor(ones(1).double(), 1, 0, qu8)", "expected f32"},
      {"a.copy_(b)", "scale and zero point of 'input'"},
      {"ones(2, 3).copy_(a)", "'input' is not quantized"},
      {"add(a, a, out=b)", "cannot be stored with scale=0.25"},
      {"gather(a, 0, b)", "'index' must be"},
      {"ones(1).q_scale()", "only a quantized tensor"},
  };
  for (const auto& [expression, cause] : refusals) {
    EXPECT_THAT(ParseProgram(absl::StrCat(kPair, "return ", expression)),
                StatusIs(absl::StatusCode::kInvalidArgument, testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace stridewise
