#include "core/device/cpu/schedule.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "core/device/cpu/vectorize.h"
#include "core/kernel/measure.h"
#include "core/kernel/split.h"
#include "core/tensor/allocator.h"

namespace stridewise {
namespace {

// A reduction is split if it has too few results to share out, or if each takes very long.
constexpr double kFewResults = 16;
constexpr double kMostWorkPerResult = 1 << 26;
constexpr double kLeastWorkRatioToRepeat = 64;
constexpr int64_t kLargestTile = int64_t{1} << 20U;

// Whether every task can afford to compute reduction `id` for itself.
bool IsNegligible(const Kernel& kernel, int id) {
  return WorkFor(kernel, id) * kLeastWorkRatioToRepeat <= Measure(kernel).work;
}

// The outer axes that tasks may divide. They end at the first one that a large reduction outside
// the stores' loops does not vary along, since each piece would compute that again.
AxisList ParallelAxes(const Kernel& kernel) {
  AxisList axes = SharedAxes(kernel, FindAll(kernel, Opcode::kStore));
  const std::vector<AxisSet> dependencies = Dependencies(kernel);
  for (const int id : FindAll(kernel, Opcode::kReduce)) {
    const AxisSet& varies = dependencies[id];
    if (axes.empty() || varies[axes.back()] || (varies & ~SetOf(axes)).any()) continue;
    if (IsNegligible(kernel, id)) continue;
    while (!axes.empty() && !varies[axes.back()]) axes.pop_back();
  }
  return axes;
}

// A kernel with its loops, and the shape of its tasks, while they are being chosen.
struct Draft {
  Draft(Kernel source, AxisList grid_axes, const Machine& machine)
      : tuning(machine.tuning),
        kernel(std::move(source)),
        axes(std::move(grid_axes)),
        nest(LowerToLoops(kernel)) {
    for (const int axis : axes) parallel[axis] = !kernel.axes[axis].ordered;
    Vectorize(kernel, parallel, machine, nest);
    for (const int axis : axes) {
      shape.push_back(kernel.axes[axis].size);
      granules.push_back(parallel[axis] ? LanesAlong(nest, axis) : shape.back());
      if (LanesAlong(nest, axis) > 1) vector = static_cast<int>(shape.size()) - 1;
    }
    const double work_per_point = Measure(kernel).work / Volume(kernel, SetOf(axes));
    points = static_cast<int64_t>(std::max(tuning.task_work / work_per_point, 1.0));
  }

  int DimOf(int axis) const {
    return static_cast<int>(std::find(axes.begin(), axes.end(), axis) - axes.begin());
  }
  // The least multiple of the vector loop's lanes that is at least `length`.
  int64_t InWholeVectors(int64_t length) const {
    const int lanes = LanesAlong(nest, axes[vector]);
    return (length + lanes - 1) / lanes * lanes;
  }
  Grid MakeGrid() const { return {shape, granules, points}; }

  Tuning tuning;
  Kernel kernel;
  AxisList axes;  // Of the grid.
  AxisSet parallel;
  LoopNest nest;
  int vector = -1;  // The grid's dimension that has lanes, if one has.
  Dims shape;
  Dims granules;
  int64_t points = 1;  // In a task.
  int reduced_rank = 0;
  int64_t rows_per_call = 0;
  std::map<int, int64_t> slot_bytes;  // By scratch buffer.
};

// The loads to stage. Shapes the tasks as tiles for them.
std::vector<int> TileForTransposes(Draft& draft) {
  if (draft.vector < 0 || draft.rows_per_call > 0) return {};
  std::vector<int> loads;
  Dims granules = draft.granules;
  for (const int id : FindAll(draft.kernel, Opcode::kLoad)) {
    const Instruction& load = draft.kernel.body[id];
    const int across =
        TransposedAxis(draft.kernel, load, draft.axes[draft.vector], draft.parallel, draft.tuning);
    if (across < 0) continue;
    int64_t& granule = granules[draft.DimOf(across)];
    granule = std::max(granule, draft.tuning.tile_bytes_across / SizeOf(load.dtype));
    granules[draft.vector] = draft.InWholeVectors(draft.tuning.tile_length);
    loads.push_back(id);
  }
  if (loads.empty() || ElementCount(Grid(draft.shape, granules, 1).steps()) > kLargestTile)
    return {};
  // Tiles of small matrices take in the batch too.
  const int64_t tile_points = draft.tuning.tile_length * draft.tuning.tile_bytes_across / 8;
  draft.granules = granules;
  draft.points = std::clamp<int64_t>(tile_points, 1, draft.points);
  return loads;
}

// Points `load` at a tile that holds a task's part of it, with the vector axis innermost.
Staging Stage(const Draft& draft, const Grid& grid, Instruction& load) {
  const size_t rank = draft.axes.size();
  Iteration walk{draft.shape, {{Dims(rank)}, {Dims(rank)}}};
  Affine in_tile;
  int64_t elements = 1;
  const auto place = [&](int d) {
    walk.operands[1].strides[d] = load.index.StrideAlong(draft.axes[d]);
    if (walk.operands[1].strides[d] == 0) return;
    walk.operands[0].strides[d] = elements;
    in_tile.AddStep(draft.axes[d], elements);
    elements *= grid.steps()[d];
  };
  place(draft.vector);
  elements += 64 / SizeOf(load.dtype);  // So that a column does not fall into one cache set.
  for (int d = static_cast<int>(rank) - 1; d >= 0; --d) {
    if (d != draft.vector) place(d);
  }
  load.index = in_tile;
  return {load.buffer, SizeOf(load.dtype), std::move(walk), elements * SizeOf(load.dtype)};
}

std::vector<int> StreamedStores(const Draft& draft, const std::vector<int>& fresh) {
  const Kernel& kernel = draft.kernel;
  std::vector<int> streamed;
  if (Measure(kernel).bytes_written < draft.tuning.least_streamed_bytes) return streamed;
  for (const int id : FindAll(kernel, Opcode::kStore)) {
    const Instruction& store = kernel.body[id];
    if (store.axes.empty() || store.has_lookup() ||
        std::count(fresh.begin(), fresh.end(), store.buffer) == 0)
      continue;
    const int inner = store.axes.back();
    const auto is_aligned = [&](int64_t elements) {
      return elements * SizeOf(store.dtype) % kStreamAlignment == 0;
    };
    const auto keeps_alignment = [&](const Affine::Step& step) {
      return step.axis == inner ? step.stride == 1 : is_aligned(step.stride);
    };
    const double bytes = Volume(kernel, SetOf(store.axes)) * Info(store.dtype).bytes;
    if (bytes >= Allocator::kAlignedFrom && is_aligned(store.index.constant) &&
        is_aligned(LanesAlong(draft.nest, inner)) &&
        std::all_of(store.index.steps.begin(), store.index.steps.end(), keeps_alignment)) {
      streamed.push_back(id);
    }
  }
  return streamed;
}

// Numbers the buffers from 0, and moves their first offsets out of the code, so that kernels which
// differ only in those are the same. Each of `staged` gets a binding to itself.
std::vector<Binding> Bind(Draft& draft, const std::vector<int>& staged) {
  std::vector<Binding> bindings;
  std::map<std::tuple<int, DType, int>, int> numbers;
  for (size_t id = 0; id < draft.kernel.body.size(); ++id) {
    Instruction& access = draft.kernel.body[id];
    if (!access.is_access()) continue;
    const int own = std::count(staged.begin(), staged.end(), id) > 0 ? static_cast<int>(id) : -1;
    const auto [entry, is_new] =
        numbers.try_emplace({access.buffer, access.dtype, own}, bindings.size());
    const int64_t size = SizeOf(access.dtype);
    if (is_new) {
      bindings.push_back(
          {access.buffer, access.index.constant * size, draft.slot_bytes[access.buffer]});
    }
    access.buffer = entry->second;
    access.index.constant -= bindings[access.buffer].offset / size;
  }
  return bindings;
}

Pass Finish(Draft draft, const std::vector<int>& staged, const std::vector<int>& fresh) {
  Pass pass{.grid = draft.MakeGrid(),
            .reduced_rank = draft.reduced_rank,
            .rows_per_call = draft.rows_per_call};
  pass.code.streamed = StreamedStores(draft, fresh);
  pass.bindings = Bind(draft, staged);
  for (const int id : staged)
    pass.stagings.push_back(Stage(draft, pass.grid, draft.kernel.body[id]));
  // The blocks of a long sum need only cover what one call sees.
  const int rank = static_cast<int>(draft.axes.size());
  for (int d = 0; d < rank; ++d) draft.kernel.axes[draft.axes[d]].size = pass.grid.steps()[d];
  BlockLongSums(draft.kernel, draft.nest);
  for (int d = 0; d < rank; ++d) {
    const bool is_ranged =
        pass.grid.counts()[d] > 1 || (draft.rows_per_call > 0 && d >= rank - draft.reduced_rank);
    pass.code.ranged.push_back(is_ranged ? draft.axes[d] : -1);
    const int lanes = LanesAlong(draft.nest, draft.axes[d]);
    if (is_ranged) draft.kernel.axes[draft.axes[d]].size = lanes + (draft.shape[d] % lanes);
  }
  pass.code.kernel = std::move(draft.kernel);
  pass.code.nest = std::move(draft.nest);
  return pass;
}

// Reductions that could be taken in two passes.
struct Splittable {
  AxisList axes;
  AxisList kept;
};

// Those whose results are stored or used outside any other reduction, and that need no large
// reduction from an outer loop, which each piece would repeat.
std::vector<Splittable> FindSplittable(const Kernel& kernel) {
  const std::vector<AxisSet> dependencies = Dependencies(kernel);
  const std::vector<int> reductions = FindAll(kernel, Opcode::kReduce);
  std::map<AxisList, std::vector<int>> by_axes;
  for (const int id : reductions) by_axes[kernel.body[id].axes].push_back(id);
  std::vector<Splittable> found;
  for (const auto& [axes, siblings] : by_axes) {
    AxisSet varies;
    for (const int id : siblings) varies |= dependencies[id];
    const std::vector<bool> needed = NeededBy(kernel, siblings);
    bool repeats = false;
    for (const int id : reductions) {
      repeats |= needed[id] && kernel.body[id].axes != axes &&
                 (dependencies[id] & SetOf(axes)).none() && !IsNegligible(kernel, id);
    }
    for (const int store : FindAll(kernel, Opcode::kStore)) {
      if (repeats || (varies & ~SetOf(kernel.body[store].axes)).any()) continue;
      found.push_back({axes, {}});
      for (const int axis : kernel.body[store].axes) {
        if (varies[axis]) found.back().kept.push_back(axis);
      }
      break;
    }
  }
  return found;
}

// If the vectors of a partial pass would go down long columns, one strip after another, makes it go
// across a few rows at a time instead. Returns whether it did.
bool GoByRows(Draft& draft, double extent) {
  const Tuning& tuning = draft.tuning;
  const int kept_rank = static_cast<int>(draft.axes.size()) - draft.reduced_rank;
  const int v = draft.vector;
  if (v < 0 || v >= kept_rank || draft.shape[v] <= draft.granules[v] ||
      Measure(draft.kernel).bytes_read < tuning.least_bytes_to_go_by_rows) {
    return false;
  }
  Dims granules = draft.granules;
  int64_t width = 1;
  for (int d = v; d < kept_rank; ++d) {
    granules[d] = d == v ? draft.InWholeVectors(tuning.columns_per_task) : tuning.rows_per_call;
    width *= std::min(draft.shape[d], granules[d]);
  }
  const int64_t rows = std::max(tuning.rows_per_call, tuning.least_elements_per_call / width);
  if (extent <= static_cast<double>(2 * rows)) return false;
  draft.rows_per_call = rows;
  draft.granules = granules;
  draft.points = width * std::max(tuning.rows_per_slot, 2 * rows);
  return true;
}

// The first pass of a split, if splitting pays.
std::optional<Draft> DraftPartialPass(Kernel partial, const Machine& machine) {
  AxisList axes = partial.body[FindAll(partial, Opcode::kStore)[0]].axes;
  const AxisList reduced = partial.body[FindAll(partial, Opcode::kReduce).back()].axes;
  const double results = Volume(partial, SetOf(axes));
  const double most_work =
      results < kFewResults ? 2 * machine.tuning.task_work : kMostWorkPerResult;
  const bool is_long = Measure(partial).work / results > most_work;
  axes.insert(axes.end(), reduced.begin(), reduced.end());
  Draft draft(std::move(partial), axes, machine);
  draft.reduced_rank = static_cast<int>(reduced.size());
  if (GoByRows(draft, Volume(draft.kernel, SetOf(reduced))) || is_long) return draft;
  return std::nullopt;
}

// Moves some reductions of `kernel` into a pass of their own. Returns whether any was worth it.
bool SplitOff(Kernel& kernel, const Machine& machine, int first_scratch, Schedule& schedule) {
  const KernelCost cost = Measure(kernel);
  if (cost.bytes_read < machine.tuning.least_bytes_to_go_by_rows &&
      cost.work < machine.tuning.task_work) {
    return false;
  }
  const int first = first_scratch + static_cast<int>(schedule.scratch_bytes.size());
  for (const auto& [axes, kept] : FindSplittable(kernel)) {
    std::optional<Draft> draft =
        DraftPartialPass(SplitReductions(kernel, axes, kept, 1, first).partial, machine);
    if (!draft) continue;
    const std::vector<int> staged = TileForTransposes(*draft);
    const Dims counts = draft->MakeGrid().counts();
    const int64_t slots = ElementCount({counts.end() - draft->reduced_rank, counts.end()});
    // Splitting one that only combines slots, into as many slots, would never end.
    if (!schedule.passes.empty() && static_cast<double>(slots) >= Volume(kernel, SetOf(axes)))
      continue;
    SplitReduction split = SplitReductions(kernel, axes, kept, slots, first);
    for (const int64_t bytes : split.slot_bytes) {
      draft->slot_bytes[first_scratch + static_cast<int>(schedule.scratch_bytes.size())] = bytes;
      schedule.scratch_bytes.push_back(bytes * slots);
    }
    schedule.passes.push_back(Finish(*std::move(draft), staged, {}));
    kernel = std::move(split.final);
    return true;
  }
  return false;
}

}  // namespace

Schedule ScheduleKernel(const Kernel& kernel, const Machine& machine, const std::vector<int>& fresh,
                        int first_scratch) {
  Schedule schedule;
  Kernel rest = kernel;
  while (SplitOff(rest, machine, first_scratch, schedule)) {
  }
  AxisList axes = ParallelAxes(rest);
  Draft draft(std::move(rest), std::move(axes), machine);
  const std::vector<int> staged = TileForTransposes(draft);
  schedule.passes.push_back(Finish(std::move(draft), staged, fresh));
  return schedule;
}

}  // namespace stridewise
