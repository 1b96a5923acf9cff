#include "core/program/text/indexing.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/status/macros.h"

namespace stridewise::text {
namespace {

absl::Status RefuseIndex(const Tracer& tracer, const Object& index) {
  const auto* tensor = As<ValueId>(index);
  if (tensor != nullptr && tracer[*tensor].dtype == DType::kBool) {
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

// How many of the tensor's dimensions the indices use up.
absl::StatusOr<int> CountIndexed(const Tracer& tracer, ValueId tensor,
                                 absl::Span<const Object> indices) {
  int count = 0;
  for (const Object& index : indices) {
    if (AsIndex(index) || As<Slice>(index) != nullptr) {
      ++count;
    } else if (As<None>(index) == nullptr && As<Ellipsis>(index) == nullptr) {
      return RefuseIndex(tracer, index);
    }
  }
  const Layout& layout = tracer[tensor].layout;
  if (count <= layout.rank()) return count;
  return Invalid("too many indices (", count, ") for a tensor of shape ", ToString(layout.shape));
}

Arg BoundArg(std::optional<int64_t> bound) { return bound ? Arg(Scalar::Int(*bound)) : Arg(); }

absl::StatusOr<ValueId> ApplySlice(Tracer& tracer, ValueId tensor, int64_t dim,
                                   const Slice& slice) {
  if (slice.step < 0) return Invalid("a tensor's slice needs a positive step; use flip to reverse");
  if (!slice.start && !slice.stop && slice.step == 1) return tensor;
  return tracer.Apply("slice", {tensor, Scalar::Int(dim), BoundArg(slice.start),
                                BoundArg(slice.stop), Scalar::Int(slice.step)});
}

// `tensor` itself if the index selects all of it.
absl::StatusOr<ValueId> IndexTensor(Tracer& tracer, ValueId tensor, const Object& subscript) {
  const Sequence* tuple = AsSequence(subscript);
  const auto indices = tuple != nullptr && !tuple->is_list ? absl::MakeConstSpan(tuple->items)
                                                           : absl::MakeConstSpan(&subscript, 1);
  RETURN_IF_ERROR(tracer.Spend(indices.size()));
  ASSIGN_OR_RETURN(const int indexed, CountIndexed(tracer, tensor, indices));
  const int skipped = tracer[tensor].layout.rank() - indexed;
  int64_t dim = 0;
  for (const Object& index : indices) {
    if (const std::optional<int64_t> at = AsIndex(index)) {
      ASSIGN_OR_RETURN(tensor,
                       tracer.Apply("select", {tensor, Scalar::Int(dim), Scalar::Int(*at)}));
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

absl::Status FillWithNumber(Tracer& tracer, ValueId target, const Number& number) {
  ASSIGN_OR_RETURN(Scalar value, ToScalar(number));
  // Unlike fill_, an assignment lets a number overflow a narrow float.
  const DType dtype = tracer[target].dtype;
  if (ArithmeticDType(dtype) != dtype) value = Cast(value, dtype);
  return tracer.Apply("fill_", {target, value}).status();
}

absl::Status CopyFromTensor(Tracer& tracer, ValueId target, ValueId source) {
  // Unlike copy_, an assignment drops leading dimensions of size 1.
  while (tracer[source].layout.rank() > tracer[target].layout.rank() &&
         tracer[source].layout.shape[0] == 1) {
    ASSIGN_OR_RETURN(source, tracer.Apply("select", {source, Scalar::Int(0), Scalar::Int(0)}));
  }
  return tracer.Apply("copy_", {target, source}).status();
}

absl::StatusOr<size_t> PlaceIn(const Sequence& sequence, const Object& index) {
  const std::optional<int64_t> at = AsIndex(index);
  if (!at) return Invalid("the index of a tuple or list must be an integer, not ", Describe(index));
  const auto size = static_cast<int64_t>(sequence.items.size());
  if (*at < -size || *at >= size) {
    return Invalid("index ", *at, " is out of range for ", size, size == 1 ? " item" : " items");
  }
  return static_cast<size_t>(*at < 0 ? *at + size : *at);
}

std::vector<Object> SliceItems(const std::vector<Object>& items, const Slice& slice) {
  const auto size = static_cast<int64_t>(items.size());
  const bool forward = slice.step > 0;
  const int64_t lowest = forward ? 0 : -1;
  const int64_t highest = lowest + size;
  const auto resolve = [&](std::optional<int64_t> bound, int64_t otherwise) {
    return bound ? std::clamp(*bound < 0 ? *bound + size : *bound, lowest, highest) : otherwise;
  };
  const int64_t stop = resolve(slice.stop, forward ? highest : lowest);
  std::vector<Object> selected;
  for (Integer i = resolve(slice.start, forward ? lowest : highest); forward ? i < stop : i > stop;
       i += slice.step) {
    selected.push_back(items[static_cast<size_t>(i)]);
  }
  return selected;
}

}  // namespace

absl::StatusOr<Slice> MakeSlice(const Object& start, const Object& stop, const Object& step) {
  for (const Object* part : {&start, &stop, &step}) {
    if (As<None>(*part) != nullptr || AsIndex(*part)) continue;
    return Invalid("a slice takes integers or None, not ", Describe(*part));
  }
  if (AsIndex(step) == 0) return Invalid("a slice's step cannot be zero");
  return Slice{AsIndex(start), AsIndex(stop), AsIndex(step).value_or(1)};
}

absl::StatusOr<Object> GetItem(Tracer& tracer, const Object& container, const Object& index) {
  if (const auto* tensor = As<ValueId>(container)) {
    ASSIGN_OR_RETURN(const ValueId view, IndexTensor(tracer, *tensor, index));
    return view == *tensor ? NewView(tracer, view) : view;
  }
  const Sequence* sequence = AsSequence(container);
  if (sequence == nullptr) return Invalid(Describe(container), " cannot be indexed");
  if (const auto* slice = As<Slice>(index)) {
    return tracer.MakeSequence(SliceItems(sequence->items, *slice), sequence->is_list);
  }
  ASSIGN_OR_RETURN(const size_t place, PlaceIn(*sequence, index));
  return sequence->items[place];
}

absl::Status SetItem(Tracer& tracer, const Object& container, const Object& index,
                     const Object& value) {
  if (const auto* tensor = As<ValueId>(container)) {
    ASSIGN_OR_RETURN(const ValueId target, IndexTensor(tracer, *tensor, index));
    if (const auto* number = As<Number>(value)) return FillWithNumber(tracer, target, *number);
    if (const auto* source = As<ValueId>(value)) return CopyFromTensor(tracer, target, *source);
    return Invalid("a tensor's elements take a number or a tensor, not ", Describe(value));
  }
  const auto* list = As<SequencePtr>(container);
  if (list == nullptr || !(*list)->is_list) {
    return Invalid("the items of ", Describe(container), " cannot be assigned to");
  }
  ASSIGN_OR_RETURN(const size_t place, PlaceIn(**list, index));
  RETURN_IF_ERROR(CheckCanHold(**list, value));
  (*list)->items[place] = value;
  return absl::OkStatus();
}

absl::StatusOr<ValueId> NewView(Tracer& tracer, ValueId tensor) {
  Dims order(tracer[tensor].layout.rank());
  std::iota(order.begin(), order.end(), 0);
  return tracer.Apply("permute", {tensor, order});
}

}  // namespace stridewise::text
