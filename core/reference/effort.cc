#include "core/reference/effort.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/tensor/layout.h"

namespace stridewise::reference {

void Effort::Fail(const absl::Status& status) {
  status_.Update(status);
  steps_until_poll_ = 0;
}

bool Effort::Poll() {
  if (status_.ok()) status_ = stop_.Check();
  steps_until_poll_ = status_.ok() ? kStepsBetweenPolls : 0;
  return status_.ok();
}

std::byte* Effort::AllocateScratch(int64_t count, int64_t element_bytes) {
  if (!status_.ok()) return nullptr;
  absl::StatusOr<BufferPtr> buffer = AllocateElements(allocator_, count, element_bytes);
  if (!buffer.ok()) {
    Fail(buffer.status());
    return nullptr;
  }
  return scratch_.emplace_back(*std::move(buffer))->data();
}

absl::StatusOr<BufferPtr> AllocateElements(Allocator& allocator, int64_t count,
                                           int64_t element_bytes) {
  if (count > kMaxElements / element_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat(count, " elements are beyond any memory budget"));
  }
  return allocator.Allocate(count * element_bytes);
}

}  // namespace stridewise::reference
