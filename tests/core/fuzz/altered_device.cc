#include "tests/core/fuzz/altered_device.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "core/ops/arguments.h"
#include "core/ops/op.h"
#include "core/reference/walk.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

using reference::Array;
using reference::Interval;
using reference::Lanes;
using reference::Memory;
using reference::Task;
using reference::Ulp;

bool Gives(const Task& task, DType dtype) {
  return task.node().operand_dtype == dtype && task.result().dtype() == dtype;
}

template <typename Function>
void MapResult(Task& task, Function function) {
  const Array& result = task.result();
  if (!IsFloat(result.dtype())) return;
  for (const int64_t i : task.UpTo(result.size())) {
    result.Set(i, Interval::Of(function(result[i].real())));
  }
}

// Computes a reduction of `dtype` again, from each lane's elements as floats.
template <typename Function>
void ReduceAgain(Task& task, DType dtype, Function function) {
  if (!Gives(task, dtype)) return;
  const Array input = task.Data("input");
  const Lanes lanes(input, ReducedDims(task.node(), input.rank()));
  for (const int64_t l : task.UpTo(task.result().size())) {
    std::vector<float> elements(lanes.length());
    for (const int64_t i : task.UpTo(lanes.length())) {
      elements[i] = static_cast<float>(lanes[l][i].real());
    }
    task.result().Set(l, Interval::Of(function(absl::MakeConstSpan(elements))));
  }
}

using Floats = absl::Span<const float>;

float PairwiseSum(Floats x) {
  if (x.size() <= 1) return x.empty() ? 0 : x[0];
  return PairwiseSum(x.first(x.size() / 2)) + PairwiseSum(x.subspan(x.size() / 2));
}

// Faults.

void ErrSlightly(Task& task) {
  MapResult(task, [](double y) { return y * (1 + 1e-4); });
}

void DropVectorTail(Task& task) {
  ReduceAgain(task, DType::kF32, [](Floats x) {
    return PairwiseSum(x.size() > 8 ? x.first(x.size() - (x.size() % 8)) : x);
  });
}

void AccumulateInHalf(Task& task) {
  ReduceAgain(task, DType::kF16, [](Floats x) {
    double sum = 0;
    for (const float term : x) sum = RoundTo(DType::kF16, sum + term);
    return sum;
  });
}

void IgnoreStrides(Task& task) {
  const Array input = task["input"];
  if (!IsDense(input.layout())) return;
  Layout assumed = ContiguousLayout(input.shape());
  assumed.offset = input.layout().offset;
  task.Copy(input.With(assumed), task.result());
}

void LoseNan(Task& task) {
  MapResult(task, [](double y) { return std::isnan(y) ? 0 : y; });
}

// Those who read the base later see what it held before.
void LoseWriteThroughView(Task& task) {
  if (task.node().write != WriteMode::kInPlace) return;
  const Array target = task["input"];
  if (!IsContiguous(target.layout())) task.Copy(target, task.result());
}

void PreferLastTie(Task& task) {
  const Array input = task["input"];
  const Lanes lanes(input, ReducedDims(task.node(), input.rank()));
  for (const int64_t l : task.UpTo(task.result().size())) {
    const Scalar best = lanes[l][task.result()[l].range().lo].member();
    for (const int64_t i : task.UpTo(lanes.length())) {
      if (lanes[l][i].member() == best) task.result().Set(l, reference::Range::Of(i));
    }
  }
}

void SaturateInsteadOfWrapping(Task& task) {
  if (Gives(task, DType::kU8)) task.Fill(task.Number(Scalar::Int(0)), task.result());
}

// Correct variants.

void SumPairwise(Task& task) { ReduceAgain(task, DType::kF32, PairwiseSum); }

void SumInReversedBlocks(Task& task) {
  ReduceAgain(task, DType::kF32, [](Floats x) {
    std::vector<float> blocks((x.size() + 255) / 256);
    for (size_t i = x.size(); i-- > 0;) blocks[i / 256] += x[i];
    return PairwiseSum(blocks);
  });
}

void AverageByReciprocal(Task& task) {
  ReduceAgain(task, DType::kF32,
              [](Floats x) { return PairwiseSum(x) * (1 / static_cast<float>(x.size())); });
}

void MultiplyInReverse(Task& task) {
  ReduceAgain(task, DType::kF32, [](Floats x) {
    float product = 1;
    for (size_t i = x.size(); i-- > 0;) product *= x[i];
    return product;
  });
}

void UpdateAsWelford(Task& task) {
  const auto correction = static_cast<float>(Correction(task.node()));
  ReduceAgain(task, DType::kF32, [&](Floats x) {
    float count = 0;
    float mean = 0;
    float squares = 0;
    for (const float element : x) {
      const float before = element - mean;
      mean += before / ++count;
      squares += before * (element - mean);
    }
    return squares / std::max(count - correction, 0.0F);
  });
}

void ErrByThreeUlps(Task& task) {
  if (!Gives(task, DType::kF32)) return;
  MapResult(task, [](double y) {
    const bool is_special = !std::isnormal(static_cast<float>(y)) || y == 1;
    return is_special ? y : y - (3 * Ulp(y, DType::kF32));
  });
}

void ErrRoughly(Task& task) {
  if (!Gives(task, DType::kF32)) return;
  std::minstd_rand random(task.result().size());
  MapResult(task, [&](double y) {
    if (!std::isnormal(static_cast<float>(y)) || std::abs(y) == 1) return y;
    const double share = std::clamp((static_cast<double>(random() % 1000) / 250) - 2, -1.0, 1.0);
    return y + (share * (kRoughTanhUlps - 1) * Ulp(y, DType::kF32));
  });
}

class AlteredProgram final : public Executable {
 public:
  AlteredProgram(Program program, const Alteration& alteration)
      : program_(std::move(program)), alteration_(alteration) {}

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const BufferPtr> inputs,
                                          const RunOptions& options) const override {
    Memory memory(program_, inputs, /*accuracy=*/nullptr, *options.allocator, *options.stop);
    RETURN_IF_ERROR(Walk(program_, memory, *options.stop, [&](Task& task) {
      if (task.node().op->name == alteration_.ops[0]) alteration_.apply(task);
    }));
    return memory.Outputs();
  }

 private:
  Program program_;
  const Alteration& alteration_;
};

class AlteredDevice final : public Device {
 public:
  explicit AlteredDevice(Alteration alteration) : alteration_(std::move(alteration)) {}

  std::string name() const override { return "altered"; }
  std::string description() const override { return alteration_.name; }

  absl::StatusOr<std::shared_ptr<const Executable>> Compile(const Program& program,
                                                            const StopToken& /*stop*/) override {
    return std::make_shared<AlteredProgram>(program, alteration_);
  }

 private:
  Alteration alteration_;
};

}  // namespace

std::vector<Alteration> PlantedFaults() {
  return {
      {"a relative error of 1e-4", {"tanh", "add", "permute"}, ErrSlightly},
      {"a dropped vector tail", {"sum", "mul", "slice"}, DropVectorTail},
      {"an f16 accumulator", {"sum", "mul", "slice"}, AccumulateInHalf, DType::kF16},
      {"ignored strides", {"clone", "add", "permute"}, IgnoreStrides},
      {"a lost NaN", {"amax", "sub", "div"}, LoseNan},
      {"a stale read after a write", {"add", "transpose", "slice"}, LoseWriteThroughView},
      {"the last of equal maxima", {"argmax", "abs", "flip"}, PreferLastTie},
      {"a missed wrap-around", {"neg", "add", "to"}, SaturateInsteadOfWrapping, DType::kU8},
  };
}

std::vector<Alteration> CorrectVariants() {
  return {
      {"pairwise sums", {"sum", "exp", "mul", "floor"}, SumPairwise},
      {"sums in reversed blocks", {"sum", "sin", "div", "gt"}, SumInReversedBlocks},
      {"a mean by reciprocal", {"mean", "tanh", "sub", "sort"}, AverageByReciprocal},
      {"reversed products", {"prod", "cos", "add"}, MultiplyInReverse},
      {"Welford's updates", {"var", "erf", "add"}, UpdateAsWelford},
      {"an error of three ulps",
       {"exp", "sub", "softmax", "matmul", "std", "topk"},
       ErrByThreeUlps},
  };
}

Alteration RoughTanh() { return {"a rough tanh", {"tanh"}, ErrRoughly}; }

std::unique_ptr<Device> MakeAlteredDevice(Alteration alteration) {
  return std::make_unique<AlteredDevice>(std::move(alteration));
}

}  // namespace stridewise
