#include "core/program/text/indexing.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/status/macros.h"

namespace stridewise::text {
namespace {

absl::Status RefuseIndex(const Tracer& tracer, const Object& index) {
  const auto* tensor = As<ValueId>(index);
  if (tensor != nullptr && tracer.DTypeOf(*tensor) == DType::kBool) {
    return Invalid(
        "indexing by a mask is not supported, since the shape would depend on the data; "
        "read with where(mask, x, 0), or write with x.masked_fill_(mask, value)");
  }
  if (tensor != nullptr || AsSequence(index) != nullptr) {
    return Invalid("indexing by ", Describe(index),
                   " is not supported; use index_select, gather or scatter");
  }
  return Invalid("an index must be an integer, a slice, None or '...', not ", Describe(index));
}

bool IsPosition(const Object& index) { return AsIndex(index) || As<Symbol>(index) != nullptr; }

Slice::Bound ToBound(const Object& object) {
  if (const auto* symbol = As<Symbol>(object)) return *symbol;
  if (const std::optional<int64_t> index = AsIndex(object)) return *index;
  return None();
}

Object FromBound(const Slice::Bound& bound) {
  if (const auto* symbol = std::get_if<Symbol>(&bound)) return *symbol;
  if (const auto* index = std::get_if<int64_t>(&bound)) return IntObject(*index);
  return None();
}

// How many of the tensor's dimensions the indices use up.
absl::StatusOr<int> CountIndexed(Tracer& tracer, ValueId tensor, absl::Span<const Object> indices) {
  int count = 0;
  for (const Object& index : indices) {
    if (IsPosition(index) || As<Slice>(index) != nullptr) {
      ++count;
    } else if (As<None>(index) == nullptr && As<Ellipsis>(index) == nullptr) {
      return RefuseIndex(tracer, index);
    }
  }
  if (count <= tracer.RankOf(tensor)) return count;
  return tracer.Misfit(Invalid("too many indices (", count, ") for a tensor of shape ",
                               tracer.DescribeShape(tensor)));
}

absl::StatusOr<ValueId> ApplySlice(Tracer& tracer, ValueId tensor, int64_t dim,
                                   const Slice& slice) {
  if (slice.step < 0) return Invalid("a tensor's slice needs a positive step; use flip to reverse");
  const Object start = FromBound(slice.start);
  const Object stop = FromBound(slice.stop);
  if (!IsGiven(start) && !IsGiven(stop) && slice.step == 1) return tensor;
  ASSIGN_OR_RETURN(const Arg first, tracer.ToArg(start, "slice"));
  ASSIGN_OR_RETURN(const Arg end, tracer.ToArg(stop, "slice"));
  return tracer.Apply("slice", {tensor, Scalar::Int(dim), first, end, Scalar::Int(slice.step)});
}

// `tensor` itself if the index selects all of it.
absl::StatusOr<ValueId> IndexTensor(Tracer& tracer, ValueId tensor, const Object& subscript) {
  const Sequence* tuple = AsSequence(subscript);
  const auto indices = tuple != nullptr && !tuple->is_list ? absl::MakeConstSpan(tuple->items)
                                                           : absl::MakeConstSpan(&subscript, 1);
  RETURN_IF_ERROR(tracer.Spend(indices.size()));
  ASSIGN_OR_RETURN(const int indexed, CountIndexed(tracer, tensor, indices));
  const int skipped = tracer.RankOf(tensor) - indexed;
  int64_t dim = 0;
  for (const Object& index : indices) {
    if (IsPosition(index)) {
      ASSIGN_OR_RETURN(const Arg at, tracer.ToArg(FromBound(ToBound(index)), "select"));
      ASSIGN_OR_RETURN(tensor, tracer.Apply("select", {tensor, Scalar::Int(dim), at}));
    } else if (const auto* slice = As<Slice>(index)) {
      ASSIGN_OR_RETURN(tensor, ApplySlice(tracer, tensor, dim++, *slice));
    } else if (As<None>(index) != nullptr) {
      ASSIGN_OR_RETURN(tensor, tracer.Apply("unsqueeze", {tensor, Scalar::Int(dim++)}));
    } else {
      dim += skipped;
    }
  }
  return tensor;
}

absl::Status FillWithNumber(Tracer& tracer, ValueId target, const Object& number) {
  ASSIGN_OR_RETURN(Arg value, tracer.ToArg(number, "fill_"));
  // Unlike fill_, an assignment lets a number overflow a narrow float.
  const DType dtype = tracer.DTypeOf(target);
  if (As<Number>(number) != nullptr && ArithmeticDType(dtype) != dtype) {
    value = Cast(std::get<Scalar>(value), dtype);
  }
  return tracer.Apply("fill_", {target, value}).status();
}

absl::Status CopyFromTensor(Tracer& tracer, ValueId target, ValueId source) {
  // Unlike copy_, an assignment drops leading dimensions of size 1.
  while (tracer.RankOf(source) > tracer.RankOf(target)) {
    ASSIGN_OR_RETURN(const Object is_one,
                     tracer.Calculate(Operator::kEqual, tracer.Size(source, 0), IntObject(1)));
    ASSIGN_OR_RETURN(const bool drops, tracer.Test(is_one));
    if (!drops) break;
    ASSIGN_OR_RETURN(source, tracer.Apply("select", {source, Scalar::Int(0), Scalar::Int(0)}));
  }
  return tracer.Apply("copy_", {target, source}).status();
}

absl::StatusOr<size_t> PlaceIn(Tracer& tracer, const Sequence& sequence, const Object& given) {
  ASSIGN_OR_RETURN(const Object index, tracer.Settle(given));
  const std::optional<int64_t> at = AsIndex(index);
  if (!at) return Invalid("the index of a tuple or list must be an integer, not ", Describe(index));
  const auto size = static_cast<int64_t>(sequence.items.size());
  if (*at < -size || *at >= size) {
    return tracer.Misfit(
        Invalid("index ", *at, " is out of range for ", size, size == 1 ? " item" : " items"));
  }
  return static_cast<size_t>(*at < 0 ? *at + size : *at);
}

absl::StatusOr<Object> SliceSequence(Tracer& tracer, const Sequence& sequence, const Slice& slice) {
  ASSIGN_OR_RETURN(const Object first, tracer.Settle(FromBound(slice.start)));
  ASSIGN_OR_RETURN(const Object end, tracer.Settle(FromBound(slice.stop)));
  const std::vector<Object>& items = sequence.items;
  const auto size = static_cast<int64_t>(items.size());
  const bool forward = slice.step > 0;
  const int64_t lowest = forward ? 0 : -1;
  const int64_t highest = lowest + size;
  const auto resolve = [&](std::optional<int64_t> bound, int64_t otherwise) {
    return bound ? std::clamp(*bound < 0 ? *bound + size : *bound, lowest, highest) : otherwise;
  };
  const int64_t stop = resolve(AsIndex(end), forward ? highest : lowest);
  std::vector<Object> selected;
  for (Integer i = resolve(AsIndex(first), forward ? lowest : highest);
       forward ? i < stop : i > stop; i += slice.step) {
    selected.push_back(items[static_cast<size_t>(i)]);
  }
  return tracer.MakeSequence(std::move(selected), sequence.is_list);
}

}  // namespace

absl::StatusOr<Slice> MakeSlice(Tracer& tracer, const Object& start, const Object& stop,
                                const Object& step) {
  ASSIGN_OR_RETURN(const Object stride, tracer.Settle(step));
  for (const Object* part : {&start, &stop, &stride}) {
    if (!IsGiven(*part) || IsPosition(*part)) continue;
    return Invalid("a slice takes integers or None, not ", Describe(*part));
  }
  if (AsIndex(stride) == 0) return tracer.Misfit(Invalid("a slice's step cannot be zero"));
  return Slice{ToBound(start), ToBound(stop), AsIndex(stride).value_or(1)};
}

absl::StatusOr<Object> GetItem(Tracer& tracer, const Object& container, const Object& index) {
  if (const auto* tensor = As<ValueId>(container)) {
    ASSIGN_OR_RETURN(const ValueId view, IndexTensor(tracer, *tensor, index));
    return view == *tensor ? NewView(tracer, view) : view;
  }
  const Sequence* sequence = AsSequence(container);
  if (sequence == nullptr) return Invalid(Describe(container), " cannot be indexed");
  if (const auto* slice = As<Slice>(index)) return SliceSequence(tracer, *sequence, *slice);
  ASSIGN_OR_RETURN(const size_t place, PlaceIn(tracer, *sequence, index));
  return sequence->items[place];
}

absl::Status SetItem(Tracer& tracer, const Object& container, const Object& index,
                     const Object& value) {
  if (const auto* tensor = As<ValueId>(container)) {
    ASSIGN_OR_RETURN(const ValueId target, IndexTensor(tracer, *tensor, index));
    if (IsNumeric(value)) return FillWithNumber(tracer, target, value);
    if (const auto* source = As<ValueId>(value)) return CopyFromTensor(tracer, target, *source);
    return Invalid("a tensor's elements take a number or a tensor, not ", Describe(value));
  }
  const auto* list = As<SequencePtr>(container);
  if (list == nullptr || !(*list)->is_list) {
    return Invalid("the items of ", Describe(container), " cannot be assigned to");
  }
  ASSIGN_OR_RETURN(const size_t place, PlaceIn(tracer, **list, index));
  RETURN_IF_ERROR(CheckCanHold(**list, value));
  (*list)->items[place] = value;
  return absl::OkStatus();
}

absl::StatusOr<ValueId> NewView(Tracer& tracer, ValueId tensor) {
  Dims order(tracer.RankOf(tensor));
  std::iota(order.begin(), order.end(), 0);
  return tracer.Apply("permute", {tensor, order});
}

}  // namespace stridewise::text
