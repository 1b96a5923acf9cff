#include "core/plan/inliner.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/kernel/builder.h"
#include "core/plan/coordinates.h"
#include "core/plan/sharing.h"
#include "core/tensor/iteration.h"

namespace stridewise {
namespace {

// Below this many elements, a pass through memory costs more than any loop order does.
constexpr double kSmallWork = 1 << 15;
// A reduction nests only if its row stays in cache, and if there are rows for all threads.
constexpr int64_t kLongestNestedRow = int64_t{1} << 19U;
constexpr int64_t kFewestNestedRows = 16;
// The prefetchers follow this many streams, so a reduction this short may walk down columns.
constexpr int64_t kLongestNestedColumn = 16;
// How many passes may each compute a term afresh.
constexpr int kMostPasses = 4;
// Refining an axis repeats code, so it stops at this size.
constexpr int kMostRefinedCost = 1000;
// Leaves room for the axes of one more reduction.
constexpr size_t kMostAxesToAddTo = kMaxAxes - kMaxRank;

// The dimensions longer than 1, outermost first.
Dims LongDims(const Layout& layout) {
  Dims dims = MemoryOrder({layout.shape, {{layout.strides}}});
  dims.erase(
      std::remove_if(dims.begin(), dims.end(), [&](int64_t d) { return layout.shape[d] == 1; }),
      dims.end());
  return dims;
}

// Every method that returns an optional or a bool fails by setting `obstacle_`.
class Inliner {
 public:
  Inliner(const Graph& graph, absl::FunctionRef<bool(TermId)> in_memory)
      : graph_(graph), in_memory_(in_memory) {}

  std::variant<Inlined, TermId> Run(const std::vector<TermId>& roots) {
    const StoreDomain domain = DomainOf(graph_[roots[0]]);
    Part whole;
    for (size_t k = 0; k < domain.sizes.size(); ++k) {
      const bool ordered = static_cast<int>(k) == domain.ordered;
      whole.axes.push_back(builder_.AddAxis({domain.sizes[k], ordered}));
      whole.coordinates.push_back(Affine::Of(whole.axes.back()));
    }
    roots_ = roots;
    if (!ForEachPart(whole, [&](const Part& part) { return StoreRoots(part); })) {
      return obstacle_.term;
    }
    nodes_.erase(-1);
    return Inlined{builder_.Finish(), cost_, {nodes_.begin(), nodes_.end()}};
  }

 private:
  // Some axes, and indices in terms of them and of the enclosing ones.
  struct Part {
    AxisList axes;
    Coordinates coordinates;
  };

  struct Obstacle {
    TermId term = -1;                      // Storing this term removes it.
    std::optional<Refinement> refinement;  // So may this.
  };

  // What inlining a term brings with it.
  struct Weight {
    int cost = 0;
    int passes = 0;  // The longest chain of reductions.
  };

  const std::vector<Axis>& axes() const { return builder_.kernel().axes; }

  std::nullopt_t Block(TermId term) {
    obstacle_ = {term};
    return std::nullopt;
  }

  template <typename T>
  std::optional<T> Resolve(OrRefinement<T> answer, TermId term) {
    if (T* value = std::get_if<T>(&answer)) return std::move(*value);
    Block(term);
    const Refinement* refinement = std::get_if<Refinement>(&answer);
    if (refinement == nullptr || axes()[refinement->axis].ordered) return std::nullopt;
    const bool has_room = cost_ < kMostRefinedCost && axes().size() < kMostAxesToAddTo;
    if (has_room || (IsRoot(term) && roots_.size() == 1)) obstacle_.refinement = *refinement;
    return std::nullopt;
  }

  bool IsRoot(TermId term) const {
    return std::find(roots_.begin(), roots_.end(), term) != roots_.end();
  }

  // Calls `emit` on parts that cover `part`, refining its axes as obstacles ask.
  bool ForEachPart(const Part& part, absl::FunctionRef<bool(const Part&)> emit) {
    const size_t history_size = history_.size();
    open_.insert(open_.end(), part.axes.begin(), part.axes.end());
    const bool done = emit(part);
    open_.resize(open_.size() - part.axes.size());
    if (done) return true;
    const std::optional<Refinement> refinement = obstacle_.refinement;
    if (!refinement || std::count(part.axes.begin(), part.axes.end(), refinement->axis) == 0) {
      return false;
    }
    last_refined_ = obstacle_.term;
    const std::vector<Part> parts = Refine(part, *refinement);
    return std::all_of(parts.begin(), parts.end(), [&](const Part& refined) {
      ForgetSince(history_size);
      return ForEachPart(refined, emit);
    });
  }

  std::vector<Part> Refine(const Part& part, const Refinement& refinement) {
    const auto [kind, axis, at] = refinement;
    const int64_t size = axes()[axis].size;
    const auto replace = [&](int64_t start, const Dims& sizes) {
      const AxisList replacement = AxesFor(Fingerprint().Add(kind, axis, start), sizes);
      Affine index{start};
      for (size_t k = 0; k < replacement.size(); ++k) {
        index.AddStep(replacement[k], k + 1 < replacement.size() ? at : 1);
      }
      Part refined = part;
      auto* place = refined.axes.erase(std::find(refined.axes.begin(), refined.axes.end(), axis));
      refined.axes.insert(place, replacement.begin(), replacement.end());
      for (Affine& coordinate : refined.coordinates) coordinate.Substitute(axis, index);
      return refined;
    };
    if (kind == Refinement::Kind::kFactor) return {replace(0, {size / at, at})};
    return {replace(0, {at}), replace(at, {size - at})};
  }

  // Axes for the sizes above 1. The same purpose gets the same axes, and so shares loops.
  AxisList AxesFor(Fingerprint purpose, const Dims& sizes) {
    const auto [entry, is_new] = axes_by_purpose_.try_emplace(purpose.Add(sizes).bytes());
    for (const int64_t size : sizes) {
      if (is_new && size > 1) entry->second.push_back(builder_.AddAxis({size}));
    }
    return entry->second;
  }

  void ForgetSince(size_t history_size) {
    for (; history_.size() > history_size; history_.pop_back()) {
      values_.erase(history_.back().first);
      --passes_[history_.back().second];
    }
  }

  bool StoreRoots(const Part& part) {
    std::vector<Instruction> stores;
    for (const TermId root : roots_) {
      std::optional<Instruction> store = StoreOf(root, part);
      if (!store) return false;
      stores.push_back(*std::move(store));
    }
    for (Instruction& store : stores) builder_.Add(std::move(store));
    return true;
  }

  std::optional<Instruction> StoreOf(TermId root, const Part& part) {
    const Term& term = graph_[root];
    const bool updates = term.kind == TermKind::kUpdate;
    const Layout& layout = updates ? term.layout : term.image;
    const Dims dims = DomainOf(term).dims;
    Coordinates at(layout.rank());
    for (size_t k = 0; k < dims.size(); ++k) at[dims[k]] = part.coordinates[k];
    nodes_.insert(term.node);
    std::optional<Tuple<int>> values;
    if (updates) {
      values = EmitAll(absl::MakeSpan(term.operands).subspan(1), at);
    } else if (term.kind == TermKind::kScan) {
      values = EmitScan(term, at, part.axes.back());
    } else {
      values = EmitAll({root}, at);
    }
    if (!values) return std::nullopt;
    return Instruction{.opcode = Opcode::kStore,
                       .dtype = builder_.kernel().body[values->front()].dtype,
                       .operands = {values->begin(), values->end()},
                       .buffer = root,
                       .index = Flatten(layout, at),
                       .lookup = updates ? term.lookup : Lookup{},
                       .axes = part.axes,
                       .adds = term.adds};
  }

  std::optional<Tuple<int>> EmitAll(absl::Span<const TermId> terms, const Coordinates& at) {
    Tuple<int> values;
    for (const TermId term : terms) {
      const std::optional<int> value = Emit(term, at);
      if (!value) return std::nullopt;
      values.push_back(*value);
    }
    return values;
  }

  // The instruction that holds the element of `id` at `at`.
  std::optional<int> Emit(TermId id, const Coordinates& at) {
    const Term& term = graph_[id];
    if (term.kind == TermKind::kConstant) {
      return builder_.Add({.dtype = term.dtype, .constant = term.constant});
    }
    if (term.kind == TermKind::kIota) {
      nodes_.insert(term.node);
      return builder_.Add(
          {.opcode = Opcode::kIndex, .dtype = term.dtype, .index = Flatten(term.layout, at)});
    }
    if (in_memory_(id)) return builder_.Add(LoadOf(id, term.dtype, Flatten(term.image, at)));
    std::string key = Fingerprint().Add(id, at).bytes();
    if (const auto known = values_.find(key); known != values_.end()) return known->second;
    if (!term.is_fusible() || !PaysToInline(id, at)) return Block(id);
    const std::optional<int> value = Compute(id, at);
    if (!value) return std::nullopt;
    nodes_.insert(term.node);
    ++passes_[id];
    cost_ += OwnCost(term);
    values_.emplace(key, *value);
    history_.emplace_back(std::move(key), id);
    return value;
  }

  static Instruction LoadOf(TermId source, DType dtype, Affine index) {
    return {.opcode = Opcode::kLoad, .dtype = dtype, .buffer = source, .index = std::move(index)};
  }

  std::optional<int> Compute(TermId id, const Coordinates& at) {
    const Term& term = graph_[id];
    if (term.kind == TermKind::kRead) return EmitRead(term, at);
    if (term.kind == TermKind::kConcat) return EmitConcat(id, at);
    if (term.kind == TermKind::kReduce) return EmitReduce(id, at);
    const std::optional<Tuple<int>> operands = EmitAll(term.operands, at);
    if (!operands) return std::nullopt;
    return builder_.Add({.opcode = Opcode::kApply,
                         .dtype = term.dtype,
                         .operands = {operands->begin(), operands->end()},
                         .primitive = term.primitive});
  }

  std::optional<int> EmitRead(const Term& term, const Coordinates& at) {
    const TermId source = term.operands[0];
    Instruction load = LoadOf(source, term.dtype, Flatten(term.layout, at));
    if (!in_memory_(source)) {
      if (term.has_lookup() || term.dtype != graph_[source].dtype) return Block(source);
      const auto inner = Resolve(Unflatten(graph_[source].image, load.index, axes()), source);
      return inner ? Emit(source, *inner) : std::nullopt;
    }
    if (term.has_lookup()) {
      const std::optional<int> position = Emit(term.operands[1], at);
      if (!position) return std::nullopt;
      load.operands = {*position};
      load.lookup = term.lookup;
    }
    return builder_.Add(std::move(load));
  }

  std::optional<int> EmitConcat(TermId id, Coordinates at) {
    const Term& term = graph_[id];
    Dims ends;
    for (const TermId part : term.operands) {
      ends.push_back((ends.empty() ? 0 : ends.back()) + graph_[part].image.shape[term.dim]);
    }
    const std::optional<size_t> segment = Resolve(FindSegment(ends, at[term.dim], axes()), id);
    if (!segment) return std::nullopt;
    if (*segment > 0) at[term.dim].constant -= ends[*segment - 1];
    return Emit(term.operands[*segment], at);
  }

  std::optional<int> EmitReduce(TermId id, const Coordinates& at) {
    const Term& term = graph_[id];
    // Only refinements can have used up the axes before a root.
    if (axes().size() >= kMostAxesToAddTo) return Block(IsRoot(id) ? last_refined_ : id);
    const Layout& operand = graph_[term.operands[0]].image;
    Dims dims;
    Dims sizes;
    for (const int64_t d : LongDims(operand)) {
      if (!Contains(term.dims, static_cast<int>(d))) continue;
      dims.push_back(d);
      sizes.push_back(operand.shape[d]);
    }
    // Reductions that are equally many passes in cannot depend on each other.
    const AxisList enclosing(open_.begin(), open_.begin() + LevelOf(at));
    Part whole{AxesFor(Fingerprint().Add(WeightOf(id).passes, enclosing), sizes), at};
    for (size_t k = 0; k < dims.size(); ++k) whole.coordinates[dims[k]] = Affine::Of(whole.axes[k]);
    Tuple<int> total;
    const AxisList open = std::exchange(open_, enclosing);
    ++reduction_depth_;
    const bool done = ForEachPart(whole, [&](const Part& part) {
      const std::optional<Tuple<int>> operands = EmitAll(term.operands, part.coordinates);
      if (!operands) return false;
      const Tuple<int> result = builder_.Fold(Opcode::kReduce, term.reducer, *operands, part.axes);
      total = total.empty() ? result : builder_.Merge(term.reducer, total, result);
      return true;
    });
    --reduction_depth_;
    open_ = open;
    return done ? std::optional(total[term.element]) : std::nullopt;
  }

  std::optional<Tuple<int>> EmitScan(const Term& term, const Coordinates& at, int axis) {
    const std::optional<Tuple<int>> operands = EmitAll(term.operands, at);
    if (!operands) return std::nullopt;
    const int running = builder_.Fold(Opcode::kScan, term.reducer, *operands, {axis})[term.element];
    return Tuple<int>{builder_.Add({.opcode = Opcode::kApply,
                                    .dtype = term.dtype,
                                    .operands = {running},
                                    .primitive = Primitive::kCast})};
  }

  // How many of the open loops enclose a value at `at`.
  int LevelOf(const Coordinates& at) const {
    int level = static_cast<int>(open_.size());
    const auto is_used = [&](const Affine& index) {
      return index.StrideAlong(open_[level - 1]) != 0;
    };
    while (level > 0 && std::none_of(at.begin(), at.end(), is_used)) --level;
    return level;
  }

  bool PaysToInline(TermId id, const Coordinates& at) {
    const Term& term = graph_[id];
    if (term.kind == TermKind::kRead) return true;
    const int level = LevelOf(at);
    double evaluations = 1;
    for (int k = 0; k < level; ++k) evaluations *= static_cast<double>(axes()[open_[k]].size);
    const double repeats = evaluations / static_cast<double>(ElementCount(term.image.shape));
    if (term.kind != TermKind::kReduce) {
      const int cost = WeightOf(id).cost;
      if (cost > kCheapToRecompute && repeats >= 2 && evaluations > kSmallWork) return false;
      return passes_[id] < kMostPasses;
    }
    // Computed twice, a reduction could round in two ways, and `s == s.max()` be false everywhere.
    if (passes_[id] > 0 || repeats > 1) return false;
    const bool is_hoisted = level < static_cast<int>(open_.size());
    return (!is_hoisted && reduction_depth_ == 0) || NestsWell(term, is_hoisted);
  }

  bool NestsWell(const Term& reduction, bool is_hoisted) const {
    const Layout& operand = graph_[reduction.operands[0]].image;
    if (static_cast<double>(ElementCount(operand.shape)) <= kSmallWork) return true;
    const int64_t rows = ElementCount(reduction.image.shape);
    const bool along_rows = Contains(reduction.dims, static_cast<int>(LongDims(operand).back()));
    return ElementCount(operand.shape) / rows <=
               (along_rows ? kLongestNestedRow : kLongestNestedColumn) &&
           (!is_hoisted || rows >= kFewestNestedRows);
  }

  Weight WeightOf(TermId id) {
    const Term& term = graph_[id];
    if (in_memory_(id) || !term.is_fusible()) return {};
    if (const auto known = weights_.find(id); known != weights_.end()) return known->second;
    Weight weight{OwnCost(term)};
    for (const TermId operand : term.operands) {
      const Weight below = WeightOf(operand);
      weight.cost = std::min(weight.cost + below.cost, kCheapToRecompute + 1);
      weight.passes = std::max(weight.passes, below.passes);
    }
    if (term.kind == TermKind::kReduce) ++weight.passes;
    return weights_[id] = weight;
  }

  const Graph& graph_;
  absl::FunctionRef<bool(TermId)> in_memory_;
  std::vector<TermId> roots_;
  KernelBuilder builder_;
  Obstacle obstacle_;
  TermId last_refined_ = -1;
  AxisList open_;  // The loops around the term being emitted.
  int reduction_depth_ = 0;
  int cost_ = 0;
  std::map<std::string, AxisList> axes_by_purpose_;
  std::unordered_map<std::string, int> values_;          // By term and coordinates.
  std::vector<std::pair<std::string, TermId>> history_;  // The keys of `values_`, oldest first.
  std::unordered_map<TermId, int> passes_;               // How many of them each term has.
  std::unordered_map<TermId, Weight> weights_;
  std::set<int> nodes_;
};

}  // namespace

StoreDomain DomainOf(const Term& term) {
  const bool updates = term.kind == TermKind::kUpdate;
  Layout layout = updates ? term.layout : term.image;
  if (updates && term.has_lookup()) layout.strides[term.dim] = term.lookup.stride;
  StoreDomain domain{LongDims(layout)};
  auto* along = std::find(domain.dims.begin(), domain.dims.end(), term.dim);
  if (term.kind == TermKind::kScan) along = std::rotate(along, along + 1, domain.dims.end());
  if ((term.kind == TermKind::kScan || (updates && term.has_lookup())) &&
      along != domain.dims.end()) {
    domain.ordered = static_cast<int>(along - domain.dims.begin());
  }
  for (const int64_t d : domain.dims) domain.sizes.push_back(layout.shape[d]);
  return domain;
}

std::variant<Inlined, TermId> Inline(const Graph& graph, const std::vector<TermId>& roots,
                                     absl::FunctionRef<bool(TermId)> in_memory) {
  return Inliner(graph, in_memory).Run(roots);
}

}  // namespace stridewise
