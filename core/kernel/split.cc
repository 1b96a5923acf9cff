#include "core/kernel/split.h"

#include <algorithm>
#include <utility>

#include "core/kernel/builder.h"
#include "core/kernel/measure.h"

namespace stridewise {
namespace {

// More work than this at one point of the shared axes is worth sharing between threads.
constexpr double kMostWorkPerPoint = 1 << 18;

// Builds both passes of a SplitReduction in one walk over the original body.
class ReductionSplitter {
 public:
  ReductionSplitter(const Kernel& kernel, const AxisList& kept, int64_t slots, int first_buffer)
      : kernel_(kernel),
        kept_(kept),
        first_buffer_(first_buffer),
        partial_(kernel.axes),
        final_(kernel.axes) {
    for (size_t k = kept.size(); k-- > 0;) {
      in_slot_.AddStep(kept[k], slot_elements_);
      slot_elements_ *= kernel.axes[kept[k]].size;
    }
    in_scratch_ = in_slot_;
    if (slots > 1) {
      slot_axes_ = {final_.AddAxis({slots})};
      in_scratch_.AddStep(slot_axes_[0], slot_elements_);
    }
  }

  SplitReduction Split(const AxisList& axes) && {
    std::vector<Tuple<int>> in_partial;
    std::vector<Tuple<int>> in_final;
    for (const Instruction& instruction : kernel_.body) {
      in_partial.push_back(instruction.opcode == Opcode::kStore
                               ? Tuple<int>{}
                               : Copy(instruction, in_partial, partial_));
      const bool splits = instruction.opcode == Opcode::kReduce && instruction.axes == axes;
      in_final.push_back(splits ? PassThroughScratch(instruction.reducer, in_partial.back())
                                : Copy(instruction, in_final, final_));
    }
    return {partial_.Finish(), final_.Finish(), std::move(slot_bytes_)};
  }

 private:
  static Tuple<int> Copy(Instruction instruction, const std::vector<Tuple<int>>& copies,
                         KernelBuilder& builder) {
    if (instruction.opcode == Opcode::kPosition) return {copies[instruction.operands[0]][1]};
    for (int& operand : instruction.operands) operand = copies[operand][0];
    if (instruction.opcode != Opcode::kReduce && instruction.opcode != Opcode::kScan) {
      return {builder.Add(std::move(instruction))};
    }
    return builder.Fold(instruction.opcode, instruction.reducer,
                        {instruction.operands.begin(), instruction.operands.end()},
                        instruction.axes);
  }

  // Stores `part` in the partial pass, and returns the whole reduction in the final one.
  Tuple<int> PassThroughScratch(Reducer reducer, const Tuple<int>& part) {
    const int first = first_buffer_ + static_cast<int>(slot_bytes_.size());
    Tuple<int> earlier;
    Tuple<int> slots;
    for (size_t k = 0; k < part.size(); ++k) {
      Instruction load{.opcode = Opcode::kLoad,
                       .dtype = partial_.kernel().body[part[k]].dtype,
                       .buffer = first + static_cast<int>(k),
                       .index = in_slot_};
      slot_bytes_.push_back(slot_elements_ * SizeOf(load.dtype));
      earlier.push_back(partial_.Add(load));
      load.index = in_scratch_;
      slots.push_back(final_.Add(load));
    }
    const int continuing = partial_.Add({.opcode = Opcode::kContinuing, .dtype = DType::kBool});
    const Tuple<int> merged = partial_.Merge(reducer, earlier, part);
    for (size_t k = 0; k < part.size(); ++k) {
      Instruction store = partial_.kernel().body[earlier[k]];
      store.opcode = Opcode::kStore;
      store.operands = {partial_.Apply(Primitive::kSelect, {continuing, merged[k], part[k]})};
      store.axes = kept_;
      partial_.Add(store);
    }
    return final_.Fold(Opcode::kReduce, reducer, slots, slot_axes_);
  }

  const Kernel& kernel_;
  const AxisList& kept_;
  int first_buffer_;
  KernelBuilder partial_;
  KernelBuilder final_;
  AxisList slot_axes_;
  int64_t slot_elements_ = 1;
  Affine in_slot_;
  Affine in_scratch_;
  std::vector<int64_t> slot_bytes_;
};

}  // namespace

AxisList SharedAxes(const Kernel& kernel, const std::vector<int>& stores) {
  AxisList shared = kernel.body[stores[0]].axes;
  for (const int store : stores) {
    const AxisList& axes = kernel.body[store].axes;
    shared.erase(std::mismatch(shared.begin(), shared.end(), axes.begin(), axes.end()).first,
                 shared.end());
  }
  return shared;
}

std::map<int, std::vector<int>> GroupByAxis(const Kernel& kernel, const std::vector<int>& stores,
                                            size_t depth) {
  std::map<int, std::vector<int>> groups;
  for (const int store : stores) {
    const AxisList& axes = kernel.body[store].axes;
    groups[depth < axes.size() ? axes[depth] : -1].push_back(store);
  }
  return groups;
}

std::vector<Kernel> SeparateStores(const Kernel& kernel) {
  const std::vector<int> stores = FindAll(kernel, Opcode::kStore);
  const AxisList shared = SharedAxes(kernel, stores);
  const std::map<int, std::vector<int>> groups = GroupByAxis(kernel, stores, shared.size());
  if (groups.size() == 1 ||
      Measure(kernel).work <= kMostWorkPerPoint * Volume(kernel, SetOf(shared))) {
    return {kernel};
  }
  std::vector<Kernel> kernels;
  for (const auto& [axis, group] : groups) {
    for (Kernel& part : SeparateStores(Extract(kernel, group))) kernels.push_back(std::move(part));
  }
  return kernels;
}

SplitReduction SplitReductions(const Kernel& kernel, const AxisList& axes, const AxisList& kept,
                               int64_t slots, int first_buffer) {
  return ReductionSplitter(kernel, kept, slots, first_buffer).Split(axes);
}

}  // namespace stridewise
