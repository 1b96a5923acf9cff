#include "tests/faults/answers.h"

#include <algorithm>
#include <vector>

#include "absl/algorithm/container.h"

namespace stridewise::faults {
namespace {

bool HaveSameBytes(const BufferPtr& a, const BufferPtr& b) {
  return std::equal(a->data(), a->data() + a->size(), b->data(), b->data() + b->size());
}

bool AreSameOutput(const Tensor& a, const Tensor& b) {
  return a.dtype == b.dtype && a.quantization == b.quantization && a.layout == b.layout &&
         (HaveSameBytes(a.buffer, b.buffer) || ReadElements(a) == ReadElements(b));
}

// For each input and output, the first of them that has its buffer.
std::vector<int64_t> Aliasing(const Answer& answer) {
  std::vector<BufferPtr> buffers = answer.inputs;
  for (const Tensor& output : answer.outputs) buffers.push_back(output.buffer);
  std::vector<int64_t> firsts;
  firsts.reserve(buffers.size());
  for (const BufferPtr& buffer : buffers) {
    firsts.push_back(absl::c_find(buffers, buffer) - buffers.begin());
  }
  return firsts;
}

}  // namespace

bool AreIdentical(const Answer& a, const Answer& b) {
  return a.outcome == b.outcome && absl::c_equal(a.outputs, b.outputs, AreSameOutput) &&
         absl::c_equal(a.inputs, b.inputs, HaveSameBytes) && Aliasing(a) == Aliasing(b);
}

}  // namespace stridewise::faults
