#include "core/reference/indexing.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/ops/arguments.h"
#include "core/reference/accumulate.h"

namespace stridewise::reference {
namespace {

Lanes LanesAlongDim(const Task& task, const Array& array) {
  return {array, ToDimSet(task.node().Ints("dim"), array.rank())};
}

// The corner of `array` that has the sizes of `index`, in all dimensions but those in `whole`.
Array Corner(Array array, const Array& index, DimSet whole) {
  for (int d = 0; d < array.rank(); ++d) {
    if (!Contains(whole, d)) array = array.Narrow(d, 0, d < index.rank() ? index.shape()[d] : 1);
  }
  return array;
}

// The lanes of `array` that the lanes of `index` point into.
Lanes IndexedLanes(const Task& task, const Array& array, const Array& index) {
  const DimSet dim = ToDimSet(task.node().Ints("dim"), array.rank());
  return {Corner(array, index, dim), dim};
}

// A list of indices, once for each of `count` lanes.
Lanes Repeated(const Array& index, int64_t count) {
  return {index.Expand({count, index.size()}), OnlyDim(1)};
}

// The positions that `index` may name among `size`; none if it is certainly out of range.
std::optional<Range> Candidates(Task& task, const Bound& index, int64_t size) {
  const Range all = index.range();
  const Range valid{std::max<int64_t>(all.lo, 0), std::min(all.hi, size - 1)};
  if (valid.lo > valid.hi) {
    task.Refuse(absl::StrCat("index ", all.lo, " is out of range for a dimension of size ", size));
    return std::nullopt;
  }
  if (valid.lo != all.lo || valid.hi != all.hi) task.NoteThatItMayFail();
  return valid;
}

// Calls visit(j, position, is_only_candidate) for each position that each index[j] may name.
template <typename Visit>
void ForEachCandidate(Task& task, const Lane& index, int64_t size, const Visit& visit) {
  for (const int64_t j : task.UpTo(index.size())) {
    const std::optional<Range> candidates = Candidates(task, index[j], size);
    if (!candidates) return;
    for (const int64_t k : task.UpTo(candidates->hi - candidates->lo + 1)) {
      visit(j, candidates->lo + k, candidates->is_point());
    }
  }
}

void GatherLanes(Task& task, const Lanes& inputs, const Lanes& indices) {
  const Lanes results = LanesAlongDim(task, task.result());
  for (const int64_t l : task.UpTo(results.count())) {
    const Lane input = inputs[l];
    const Lane result = results[l];
    int64_t last = -1;
    ForEachCandidate(task, indices[l], input.size(), [&](int64_t j, int64_t position, bool) {
      if (j == last) {
        result.Set(j, Hull(result[j], input[position]));
      } else {
        result.Copy(j, input, position);
      }
      last = j;
    });
  }
}

// `results` hold the input already.
void AddIntoLanes(Task& task, const Lanes& results, const Lanes& indices, const Lanes& sources,
                  const std::optional<Bound>& factor) {
  const DType dtype = task.node().operand_dtype;
  const absl::Span<std::optional<Sum>> sums = task.Scratch<std::optional<Sum>>(results.length());
  for (const int64_t l : task.UpTo(results.count())) {
    const Lane result = results[l];
    const Lane source = sources[l];
    std::uninitialized_fill(sums.begin(), sums.end(), std::nullopt);
    ForEachCandidate(task, indices[l], result.size(), [&](int64_t j, int64_t at, bool is_certain) {
      if (!sums[at]) sums[at].emplace(task, dtype).Add(result[at]);
      const Bound term = factor ? Times(task, *factor, source[j]) : source[j];
      sums[at]->Add(is_certain ? term : Hull(term, ZeroOf(dtype)));
    });
    for (const int64_t at : task.UpTo(result.size())) {
      if (const auto& sum = sums[at]) result.Set(at, sum->Total(SumOrder::kAny));
    }
  }
}

// The values that scatter and scatter_add write, in the shape of the index.
Lanes ScatteredLanes(const Task& task, const Array& index) {
  const Array source = task.Data("src");
  return LanesAlongDim(
      task, source.rank() == 0 ? source.Expand(index.shape()) : Corner(source, index, 0));
}

}  // namespace

void Gather(Task& task) {
  const Array index = task["index"];
  if (index.size() == 0) return;
  GatherLanes(task, IndexedLanes(task, task["input"], index), LanesAlongDim(task, index));
}

void IndexSelect(Task& task) {
  if (task.result().size() == 0) return;
  const Lanes inputs = LanesAlongDim(task, task["input"]);
  GatherLanes(task, inputs, Repeated(task["index"], inputs.count()));
}

void Scatter(Task& task) {
  task.Copy(task["input"], task.result());
  const Array index = task["index"];
  if (index.size() == 0) return;
  const Lanes results = IndexedLanes(task, task.result(), index);
  const Lanes indices = LanesAlongDim(task, index);
  const Lanes sources = ScatteredLanes(task, index);
  const absl::Span<bool> written = task.Scratch<bool>(results.length());
  for (const int64_t l : task.UpTo(results.count())) {
    const Lane result = results[l];
    const Lane source = sources[l];
    std::fill(written.begin(), written.end(), false);
    ForEachCandidate(task, indices[l], result.size(), [&](int64_t j, int64_t at, bool is_certain) {
      if (task.bounds() && (written[at] || !is_certain)) {
        result.Set(at, Hull(result[at], source[j]));
      } else {
        result.Copy(at, source, j);
      }
      written[at] = true;
    });
  }
}

void ScatterAdd(Task& task) {
  task.Copy(task["input"], task.result());
  const Array index = task["index"];
  if (index.size() == 0) return;
  AddIntoLanes(task, IndexedLanes(task, task.result(), index), LanesAlongDim(task, index),
               ScatteredLanes(task, index), std::nullopt);
}

void IndexAdd(Task& task) {
  task.Copy(task["input"], task.result());
  const Array source = task.Data("source");
  if (source.size() == 0) return;
  const Lanes results = LanesAlongDim(task, task.result());
  AddIntoLanes(task, results, Repeated(task["index"], results.count()), LanesAlongDim(task, source),
               task.Coefficient("alpha"));
}

}  // namespace stridewise::reference
