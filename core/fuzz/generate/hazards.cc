#include "core/fuzz/generate/hazards.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace stridewise {
namespace {

constexpr int kDrawsPerTarget = 6;

class HazardMaker {
 public:
  HazardMaker(Assembly& assembly, InputMaker& inputs)
      : assembly_(assembly),
        inputs_(inputs),
        menu_(assembly.setting().menu),
        random_(assembly.setting().random),
        least_size_(std::max<int64_t>(menu_.sizes.low, 1)) {}

  void Add(Hazard hazard) {
    const std::optional<ValueId> target = DrawTarget(hazard);
    if (!target) return;
    const ValueId x = *target;
    switch (hazard) {
      case Hazard::kLateWrite:
        Overwrite(x);
        break;
      case Hazard::kPartialWrite:
        Overwrite(Part(x));
        break;
      case Hazard::kRetypedWrite:
        Overwrite(Retyped(x));
        break;
      case Hazard::kReadThenWrite:
        Read(random_.Percent(35) ? Retyped(x) : Part(x));
        Overwrite(random_.Percent(15) ? Retyped(x) : Part(x));
        break;
      case Hazard::kDisjointShift:
      case Hazard::kShift:
        Shift(x, hazard == Hazard::kShift);
        return assembly_.Return(x);
      case Hazard::kSelfCopy:
        SelfCopy(x);
        return assembly_.Return(x);
    }
    if (random_.Percent(50)) assembly_.Return(x);
  }

 private:
  // A dimension of at least this size, if there is one.
  std::optional<int> DimOf(ValueId x, int64_t least) {
    const Layout& layout = assembly_[x].layout;
    if (layout.rank() == 0) return std::nullopt;
    const auto first = static_cast<int>(random_.Below(layout.rank()));
    for (int i = 0; i < layout.rank(); ++i) {
      const int dim = (first + i) % layout.rank();
      if (layout.shape[dim] >= least) return dim;
    }
    return std::nullopt;
  }

  bool Suits(ValueId x, Hazard hazard) {
    const Value& value = assembly_[x];
    if (ElementCount(value.layout.shape) == 0 || !assembly_.CanWrite(x)) return false;
    if (hazard == Hazard::kLateWrite) return true;
    if (hazard == Hazard::kRetypedWrite) return value.dtype != DType::kBool;
    return DimOf(x, (2 * least_size_) + (hazard == Hazard::kShift ? 1 : 0)).has_value();
  }

  // An operand, or what it is a view of. Those of the newest nodes are likeliest, since they are
  // the likeliest to be fused with the write.
  std::optional<ValueId> DrawTarget(Hazard hazard) {
    const Program& program = assembly_.program();
    for (int i = 0; i < kDrawsPerTarget; ++i) {
      ValueIds candidates;
      if (!program.nodes.empty()) {
        const Node& any = random_.Pick(program.nodes);
        const Node& node = i == 0 && random_.Percent(50) ? program.nodes.back() : any;
        if (!node.aliases || i > 1) candidates = node.AllOperands();
      } else {
        for (const Input& input : program.inputs) candidates.push_back(input.value);
      }
      if (candidates.empty()) continue;
      ValueId x = random_.Percent(50) ? candidates[0] : random_.Pick(candidates);
      if (random_.Percent(50)) x = assembly_.OwnerOf(x);
      if (Suits(x, hazard)) return x;
    }
    return std::nullopt;
  }

  std::optional<ValueId> Slice(ValueId x, int dim, int64_t start, int64_t end, int64_t step = 1) {
    const bool to_the_end = end == assembly_[x].layout.shape[dim];
    const Arg from = start == 0 && random_.Percent(50) ? Arg() : Scalar::Int(start);
    const Arg to = to_the_end && random_.Percent(50) ? Arg() : Scalar::Int(end);
    return assembly_.Apply(ViewOp::kSlice, {x, Scalar::Int(dim), from, to, Scalar::Int(step)});
  }

  // A view of some of the elements, or of all in another order.
  std::optional<ValueId> Part(ValueId x) {
    const std::optional<int> dim = DimOf(x, least_size_ + 1);
    if (!dim) return std::nullopt;
    const int rank = assembly_[x].layout.rank();
    const int64_t size = assembly_[x].layout.shape[*dim];
    const Scalar along = Scalar::Int(*dim);
    const Scalar across = Scalar::Int((*dim + 1) % rank);
    const bool may_drop = menu_.ranks.Has(rank - 1);
    const int64_t length = random_.Between(least_size_, size - 1);
    const int64_t start = random_.Between(0, size - length);
    std::optional<ValueId> part;
    switch (random_.Below(8)) {
      case 0:
      case 1:
        if (may_drop) part = assembly_.Apply(ViewOp::kSelect, {x, along, Scalar::Int(start)});
        break;
      case 2:
        if (rank > 1) part = assembly_.Apply(ViewOp::kTranspose, {x, along, across});
        break;
      case 3:
        if (rank > 1 && may_drop) {
          part = assembly_.Apply(ViewOp::kDiagonal, {x, Scalar::Int(0), along, across});
        }
        break;
      case 4:
        if (size / 2 >= least_size_) part = Slice(x, *dim, random_.Between(0, 1), size, 2);
        break;
      default:
        break;
    }
    return part ? part : Slice(x, *dim, start, start + length);
  }

  std::optional<ValueId> Retyped(ValueId x) {
    const bool certain = assembly_.IsCertain(x);
    const auto& [dtype, layout, storage, quantization] = assembly_[x];
    if (dtype == DType::kBool) return std::nullopt;
    const bool has_rows = certain && layout.rank() > 0 && layout.strides.back() == 1;
    const auto keeps_to_limits = [&](const Layout& from, int64_t own, int64_t other) {
      const auto aligned = [&](int64_t elements) { return elements * own % other == 0; };
      const int64_t last = from.shape.back() * own / other;
      return aligned(from.shape.back()) && aligned(from.offset) &&
             std::all_of(from.strides.begin(), from.strides.end() - 1, aligned) &&
             last >= least_size_ && last <= menu_.sizes.high &&
             ElementCount(from.shape) * own / other <= menu_.max_elements;
    };
    DTypeBits choices;
    for (const DTypeInfo& info : kDTypes) {
      // Any bits are an integer, but not every NaN keeps its bits.
      if (!IsInteger(info.dtype) && !(IsFloat(info.dtype) && random_.Percent(25))) continue;
      if (info.dtype == dtype || !menu_.dtypes.Has(info.dtype)) continue;
      if (info.bytes == SizeOf(dtype) ||
          (has_rows && keeps_to_limits(layout, SizeOf(dtype), info.bytes))) {
        choices.Add(info.dtype);
      }
    }
    if (choices.empty()) return Part(x);
    return assembly_.Apply(ViewOp::kViewDType, {x, choices.Draw(random_)});
  }

  // An op that takes every tensor of `dtype`, and keeps that dtype, given this number.
  std::pair<ElementwiseOp, Scalar> DrawChange(DType dtype) {
    if (dtype == DType::kBool) return {ElementwiseOp::kBitwiseXor, Scalar::Bool(true)};
    const ElementwiseOp op = random_.Percent(50) ? ElementwiseOp::kAdd : ElementwiseOp::kMul;
    return {op, Scalar::Int(random_.Between(2, 3))};
  }

  void Read(std::optional<ValueId> x) {
    if (!x) return;
    const DType dtype = assembly_[*x].dtype;
    const auto [op, number] = DrawChange(dtype);
    const bool copies = IsQuantized(dtype) || random_.Percent(20);
    const std::optional<ValueId> result =
        copies ? assembly_.Apply(ViewOp::kClone, {*x}) : assembly_.Apply(op, {*x, number});
    if (result) assembly_.Return(*result);
  }

  void Overwrite(std::optional<ValueId> x) {
    if (!x || assembly_.room() == 0) return;
    const DType dtype = assembly_[*x].dtype;
    const size_t choice = random_.Below(10);
    if (choice < 4 && !IsQuantized(dtype)) {
      const auto [op, number] = DrawChange(dtype);
      if (assembly_.Write(op, {*x, number})) return;
    }
    if (choice < 8) {
      const Scalar value =
          dtype == DType::kBool ? Scalar::Bool(true) : Scalar::Int(random_.Between(5, 9));
      if (choice == 7 ? assembly_.Write(WriteOp::kZero, {*x})
                      : assembly_.Write(WriteOp::kFill, {*x, value})) {
        return;
      }
    }
    const Value value = assembly_[*x];
    // A plain input shares no storage, so it cannot overlap the target.
    const Demands apart = {.plain = assembly_.setting().palette.shares_inputs};
    const std::optional<ValueId> source =
        inputs_.Add(dtype, value.layout.shape, value.quantization, apart);
    if (source) assembly_.Write(WriteOp::kCopy, {*x, *source});
  }

  void WriteFrom(ValueId target, ValueId source) {
    const DType dtype = assembly_[target].dtype;
    const bool adds = !IsQuantized(dtype) && random_.Percent(25);
    if (adds && assembly_.Write(ElementwiseOp::kAdd, {target, source})) return;
    assembly_.Write(WriteOp::kCopy, {target, source});
  }

  void Shift(ValueId x, bool overlaps) {
    const int dim = *DimOf(x, (2 * least_size_) + (overlaps ? 1 : 0));
    const int64_t size = assembly_[x].layout.shape[dim];
    const bool interleaves = !overlaps && random_.Percent(25);
    int64_t length = interleaves ? size / 2 : random_.Between(least_size_, size / 2);
    if (overlaps)
      length = random_.Percent(60) ? size - 1 : random_.Between((size / 2) + 1, size - 1);
    const auto piece = [&](bool later) {
      if (interleaves) return Slice(x, dim, later ? 1 : 0, 2 * length, 2);
      return later ? Slice(x, dim, size - length, size) : Slice(x, dim, 0, length);
    };
    const bool forwards = random_.Percent(50);
    std::optional<ValueId> source = piece(!forwards);
    if (source && overlaps) source = assembly_.Apply(ViewOp::kClone, {*source});
    if (!source) return;
    if (const std::optional<ValueId> target = piece(forwards)) WriteFrom(*target, *source);
  }

  void SelfCopy(ValueId x) {
    const Dims dim = {*DimOf(x, 2)};
    const std::optional<ValueId> source =
        random_.Percent(50)
            ? assembly_.Apply(MovementOp::kFlip, {x, dim})
            : assembly_.Apply(MovementOp::kRoll, {x, Dims{random_.OneOf({1, -1})}, dim});
    if (source) WriteFrom(x, *source);
  }

  Assembly& assembly_;
  InputMaker& inputs_;
  const Menu& menu_;
  Random& random_;
  int64_t least_size_;
};

}  // namespace

void AddHazard(Hazard hazard, Assembly& assembly, InputMaker& inputs) {
  HazardMaker(assembly, inputs).Add(hazard);
}

}  // namespace stridewise
