#include "core/reference/array.h"

#include <cstring>
#include <new>
#include <utility>

#include "core/reference/rounding.h"

namespace stridewise::reference {

Array::Array(Tensor tensor, const Accuracy* accuracy)
    : tensor_(std::move(tensor)), dtype_(tensor_.dtype), accuracy_(accuracy) {
  FindRuns();
}

Array Array::OfBounds(Tensor tensor, const Accuracy& accuracy) {
  Array array(std::move(tensor), &accuracy);
  array.content_ = Content::kBounds;
  return array;
}

Array Array::OfNumber(Scalar number, const Accuracy* accuracy) {
  Array array(Tensor{.dtype = number.dtype()}, accuracy);
  array.content_ = Content::kNumber;
  array.number_ = number;
  return array;
}

void Array::FindRuns() {
  run_sizes_ = {1};
  run_strides_ = {0};
  for (int d = 0; d < rank(); ++d) {
    const int64_t size = shape()[d];
    const int64_t stride = layout().strides[d];
    if (size <= 1) continue;
    if (run_sizes_.back() == 1 || run_strides_.back() == absl::int128{stride} * size) {
      run_sizes_.back() *= size;
      run_strides_.back() = stride;
    } else {
      run_sizes_.push_back(size);
      run_strides_.push_back(stride);
    }
  }
}

Array Array::With(Layout layout) const {
  Array view = *this;
  view.tensor_.layout = std::move(layout);
  view.FindRuns();
  return view;
}

Array Array::As(DType dtype) const {
  Array view = *this;
  view.dtype_ = dtype;
  return view;
}

Array Array::Expand(const Dims& shape) const {
  if (shape == this->shape()) return *this;
  Layout expanded{shape, Dims(shape.size(), 0), layout().offset};
  for (int from = rank() - 1, to = expanded.rank() - 1; from >= 0 && to >= 0; --from, --to) {
    if (this->shape()[from] != 1) expanded.strides[to] = layout().strides[from];
  }
  return With(std::move(expanded));
}

Array Array::Narrow(int dim, int64_t start, int64_t length) const {
  Layout narrowed = layout();
  narrowed.shape[dim] = length;
  if (ElementCount(narrowed.shape) > 0) narrowed.offset += start * narrowed.strides[dim];
  return With(std::move(narrowed));
}

Array Array::MoveLast(DimSet dims) const {
  Layout moved{.offset = layout().offset};
  for (const bool last : {false, true}) {
    for (int d = 0; d < rank(); ++d) {
      if (Contains(dims, d) != last) continue;
      moved.shape.push_back(shape()[d]);
      moved.strides.push_back(layout().strides[d]);
    }
  }
  return With(std::move(moved));
}

int64_t Array::ElementBytes() const {
  return content_ == Content::kBounds ? int64_t{sizeof(Bound)} : SizeOf(tensor_.dtype);
}

std::byte* Array::Address(int64_t i) const {
  return tensor_.buffer->data() + (Place(i) * ElementBytes());
}

Scalar Array::Load(int64_t i) const {
  return content_ == Content::kNumber ? number_ : LoadScalar(tensor_.dtype, Address(i));
}

Bound Array::ReadUncast(int64_t i) const {
  if (content_ == Content::kBounds) return *reinterpret_cast<const Bound*>(Address(i));
  const Scalar value = Load(i);
  if (!value.is_float() || accuracy_ == nullptr) return Bound::Of(value);
  return AllowForZeros(Interval::Of(value.ToDouble()), tensor_.dtype, *accuracy_);
}

Bound Array::operator[](int64_t i) const {
  if (dtype_ == tensor_.dtype) return ReadUncast(i);
  if (accuracy_ == nullptr) return Bound::Of(Cast(Load(i), dtype_));
  return Convert(ReadUncast(i), dtype_, *accuracy_);
}

void Array::Set(int64_t i, const Bound& value) const {
  if (content_ == Content::kBounds) {
    new (Address(i)) Bound(Convert(value, tensor_.dtype, *accuracy_));
  } else {
    StoreScalar(tensor_.dtype, value.member(), Address(i));
  }
}

void Array::Copy(int64_t i, const Array& from, int64_t j) const {
  const bool same_encoding =
      from.content_ == content_ && from.tensor_.dtype == dtype_ && from.dtype_ == dtype_;
  if (same_encoding) {
    std::memcpy(Address(i), from.Address(j), ElementBytes());
  } else {
    Set(i, from[j]);
  }
}

Lanes::Lanes(const Array& array, DimSet dims) : array_(array.MoveLast(dims)) {
  for (int d = 0; d < array.rank(); ++d) {
    (Contains(dims, d) ? length_ : count_) *= array.shape()[d];
  }
}

}  // namespace stridewise::reference
