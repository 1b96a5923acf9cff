#include "core/plan/summary.h"

#include <algorithm>
#include <set>

#include "core/kernel/measure.h"
#include "core/ops/op.h"
#include "core/plan/plan.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

// Totals are doubles, since many huge tensors can pass any integer.
int64_t Saturated(double bytes) { return Scalar::Float(bytes).ToInt(); }

KernelSummary Summarize(const Kernel& kernel, const Plan& /*plan*/) {
  const KernelCost cost = Measure(kernel);
  KernelSummary summary{.kind = TemplateName(kernel),
                        .bytes_read = Saturated(cost.bytes_read),
                        .bytes_written = Saturated(cost.bytes_written)};
  const std::vector<AxisSet> dependencies = Dependencies(kernel);
  AxisSet busiest;
  for (size_t id = 0; id < kernel.body.size(); ++id) {
    const AxisSet axes = dependencies[id] | SetOf(kernel.body[id].axes);
    if (Volume(kernel, axes) > Volume(kernel, busiest)) busiest = axes;
  }
  // Users come later in the body, and their loops lie further out.
  for (size_t id = kernel.body.size(); id-- > 0;) {
    for (const int axis : kernel.body[id].axes) {
      if (busiest[axis]) summary.domain.push_back(kernel.axes[axis].size);
      busiest.reset(axis);
    }
  }
  return summary;
}

KernelSummary Summarize(const MatmulAction& matmul, const Plan& plan) {
  Dims domain = matmul.left.layout.shape;
  domain.insert(domain.end() - 1, matmul.right.layout.shape.back());
  const auto elements = [](const Layout& layout) {
    return std::min(ElementCount(layout.shape), Span(layout) - layout.offset);
  };
  return {.kind = "matmul",
          .domain = domain,
          .bytes_read =
              SizeOf(matmul.dtype) * (elements(matmul.left.layout) + elements(matmul.right.layout)),
          .bytes_written = plan.buffer_bytes[matmul.result]};
}

KernelSummary Summarize(const SortAction& sort, const Plan& plan) {
  return {.kind = "sort",
          .domain = {sort.rows, sort.length},
          .bytes_read = plan.buffer_bytes[sort.keys],
          .bytes_written = plan.buffer_bytes[sort.result]};
}

KernelSummary Summarize(const CopyAction& copy, const Plan& /*plan*/) {
  return {.kind = "copy",
          .domain = {copy.bytes},
          .bytes_read = copy.bytes,
          .bytes_written = copy.bytes};
}

template <typename Buffers>
double BytesOf(const Plan& plan, const Buffers& buffers) {
  double bytes = 0;
  for (const int buffer : buffers) bytes += static_cast<double>(plan.buffer_bytes[buffer]);
  return bytes;
}

void EstimateMemory(const Plan& plan, PlanSummary& summary) {
  const std::set<int> inputs(plan.inputs.begin(), plan.inputs.end());
  std::set<int> outputs;
  for (const Value& output : plan.outputs) {
    if (!inputs.contains(output.storage)) outputs.insert(output.storage);
  }
  double live = BytesOf(plan, inputs);
  double peak = live;
  for (const Step& step : plan.steps) {
    live += BytesOf(plan, step.allocates);
    peak = std::max(peak, live);
    live -= BytesOf(plan, step.releases);
  }
  summary.input_bytes = Saturated(BytesOf(plan, inputs));
  summary.output_bytes = Saturated(BytesOf(plan, outputs));
  summary.peak_bytes = Saturated(peak);
}

}  // namespace

absl::StatusOr<PlanSummary> SummarizePlan(const Program& program, const StopToken& stop) {
  ASSIGN_OR_RETURN(const Plan plan, MakePlan(program, stop));
  PlanSummary summary;
  for (const Step& step : plan.steps) {
    for (const Action& action : step.actions) {
      KernelSummary kernel = std::visit([&](const auto& a) { return Summarize(a, plan); }, action);
      for (const int node : step.nodes) kernel.ops.emplace_back(program.nodes[node].op->name);
      summary.kernels.push_back(std::move(kernel));
    }
  }
  EstimateMemory(plan, summary);
  return summary;
}

}  // namespace stridewise
