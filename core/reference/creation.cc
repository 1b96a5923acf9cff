// The ops that fill a result from one source: creation, writes, and views that must copy.
#include "core/ops/arguments.h"
#include "core/reference/task.h"

namespace stridewise::reference {
namespace {

// An implementation may work in the result's arithmetic dtype, and restart the progression at
// every vector.
Interval BoundProgression(double start, double step, double index, const Rounding& rounding) {
  const Interval first = rounding.Step(Interval::Of(start));
  const Interval travel =
      rounding.Step(rounding.Step(Interval::Of(step)) * rounding.Step(Interval::Of(index)));
  const Interval value = rounding.Step(first + travel);
  if (value.lo == value.hi) return WithBothZeros(value);
  return Widen(value, 0, rounding.Drift(2) * (std::abs(start) + std::abs(step * index)));
}

void Arange(Task& task) {
  const Array& result = task.result();
  const auto [start, step] = ArangeProgression(task.node(), result.dtype());
  for (const int64_t i : task.UpTo(result.size())) {
    const auto index = static_cast<double>(i);
    if (!IsFloat(result.dtype())) {
      const absl::int128 value = start.ToInt() + (absl::int128{step.ToInt()} * i);
      result.Set(i, Wrap(value, value, result.dtype()));
    } else if (task.bounds()) {
      result.Set(i, BoundProgression(start.ToDouble(), step.ToDouble(), index, task.rounding()));
    } else {
      result.Set(i, Interval::Of(start.ToDouble() + (step.ToDouble() * index)));
    }
  }
}

}  // namespace

void Compute(ViewOp /*op*/, Task& task) { task.Copy(task["input"], task.result()); }

void Compute(CreationOp op, Task& task) {
  switch (op) {
    case CreationOp::kFull:
    case CreationOp::kFullLike:
      return task.Fill(task["fill_value"], task.result());
    case CreationOp::kZeros:
    case CreationOp::kZerosLike:
      return task.Fill(task.Number(Scalar::Int(0)), task.result());
    case CreationOp::kOnes:
    case CreationOp::kOnesLike:
      return task.Fill(task.Number(Scalar::Int(1)), task.result());
    case CreationOp::kArange:
      return Arange(task);
  }
}

void Compute(WriteOp op, Task& task) {
  switch (op) {
    case WriteOp::kCopy:
      return task.Fill(task["src"], task.result());
    case WriteOp::kFill:
      return task.Fill(task["value"], task.result());
    case WriteOp::kZero:
      return task.Fill(task.Number(task.StoredZero()), task.result());
  }
}

}  // namespace stridewise::reference
