#include "core/fuzz/generate/contents.h"

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <numeric>
#include <utility>
#include <vector>

#include "core/fuzz/generate/elements.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

constexpr int kValueClasses = static_cast<int>(ValueClass::kOffset) + 1;

constexpr int64_t kDrawnElements = 1024;
constexpr int64_t kRunElements = 61;

// From the heap: a pool would cost more than filling a small storage, and would keep large ones.
absl::StatusOr<BufferPtr> AllocateContents(int64_t bytes) {
  const std::align_val_t alignment{bytes < Allocator::kAlignedFrom ? alignof(std::max_align_t)
                                                                   : 64};
  auto* data = static_cast<std::byte*>(::operator new(bytes, alignment, std::nothrow));
  if (data == nullptr) return OutOfMemory(bytes);
  return std::make_shared<Buffer>(data, bytes,
                                  [data, alignment] { ::operator delete(data, alignment); });
}

// The place of the `position`th element in row-major order.
int64_t PlaceOf(const Layout& layout, int64_t position) {
  int64_t place = layout.offset;
  for (int d = layout.rank() - 1; d >= 0 && position > 0; --d) {
    place += position % layout.shape[d] * layout.strides[d];
    position /= layout.shape[d];
  }
  return place;
}

// Visits the start of each line along dimension `along`, of a layout that has elements.
template <typename Visit>
void ForEachLine(const Layout& layout, int along, Visit visit) {
  Dims index(layout.rank());
  for (int64_t start = layout.offset;;) {
    visit(start);
    int d = layout.rank() - 1;
    for (; d >= 0; --d) {
      if (d == along) continue;
      start += layout.strides[d];
      if (++index[d] < layout.shape[d]) break;
      start -= std::exchange(index[d], 0) * layout.strides[d];
    }
    if (d < 0) return;
  }
}

// Stores elements that are as wide as a Word.
template <typename Word>
class StorageFiller {
 public:
  StorageFiller(const Layout& layout, Buffer& storage, Random& random)
      : layout_(layout),
        words_(reinterpret_cast<Word*>(storage.data())),
        count_(ElementCount(layout.shape)),
        random_(random) {}

  void Fill(DType dtype, const Need& need, Taste taste, ValueClass values) {
    const bool dense = IsDense(layout_);
    if (!dense || layout_.offset > 0) {
      const auto poison = static_cast<Word>(DrawPoison(dtype, random_));
      std::fill_n(words_, dense ? layout_.offset : Span(layout_), poison);
    }
    if (need.kind == Need::Kind::kDistinctIndices && layout_.rank() > 0) return FillDistinct(need);

    const ElementSupply supply = DrawSupply(dtype, count_, need, taste, values, random_);
    const uint64_t* next = supply.usual.data();
    const bool in_turn = supply.each_once && std::ssize(supply.usual) == count_;
    const auto fill_line = [&](int64_t start, int64_t length, int64_t step) {
      if (!in_turn) return FillAtRandom(words_ + start, length, step, supply.usual);
      for (int64_t i = 0; i < length; ++i) words_[start + (i * step)] = static_cast<Word>(*next++);
    };
    if (dense) {
      fill_line(layout_.offset, in_turn ? count_ : std::min(count_, kDrawnElements), 1);
      if (!in_turn) RepeatRuns();
    } else {
      const Dims& shape = layout_.shape;
      const int along = std::max_element(shape.begin(), shape.end()) - shape.begin();
      ForEachLine(layout_, along,
                  [&](int64_t start) { fill_line(start, shape[along], layout_.strides[along]); });
    }
    // Kernels treat the first and the last elements apart.
    for (const uint64_t bits : supply.odd) {
      const int64_t any = random_.Between(0, count_ - 1);
      const int64_t position = random_.OneOf({any, any, any, any, count_ - 1, int64_t{0}});
      words_[PlaceOf(layout_, position)] = static_cast<Word>(bits);
    }
  }

 private:
  // Each draw serves four elements.
  void FillAtRandom(Word* word, int64_t length, int64_t step, const ElementBits& choices) {
    const uint64_t* first = choices.data();
    const uint64_t count = choices.size();
    const auto store = [&](uint64_t bits) {
      *word = static_cast<Word>(first[((bits & 0xFFFFU) * count) >> 16U]);
    };
    Random random(random_.Bits());
    for (;;) {
      uint64_t bits = random.Bits();
#pragma unroll
      for (int i = 0; i < 4; ++i, bits >>= 16U) {
        store(bits);
        if (--length == 0) return;
        word += step;
      }
    }
  }

  // Fills the rest of a dense tensor with short runs from anywhere among its first elements. The
  // result has no period that a misplaced read could hide behind.
  void RepeatRuns() {
    Word* first = words_ + layout_.offset;
    for (int64_t at = kDrawnElements; at < count_; at += kRunElements) {
      const Word* run = first + random_.Below(kDrawnElements - kRunElements);
      std::copy_n(run, std::min(kRunElements, count_ - at), first + at);
    }
  }

  // Each line along `need.axis` is the start of a permutation.
  void FillDistinct(const Need& need) {
    std::vector<Word> order(need.bound.constant());
    std::iota(order.begin(), order.end(), 0);
    ForEachLine(layout_, need.axis, [&](int64_t start) {
      for (int64_t i = 0; i < layout_.shape[need.axis]; ++i) {
        std::swap(order[i], order[random_.Between(i, std::ssize(order) - 1)]);
        words_[start + (i * layout_.strides[need.axis])] = order[i];
      }
    });
  }

  const Layout& layout_;
  Word* words_;
  int64_t count_;
  Random& random_;
};

}  // namespace

ValueClass DrawValueClass(Random& random) {
  static constexpr std::array<int, kValueClasses> kPercent = {19, 14, 16, 9, 8, 12, 4, 4, 6, 8};
  auto point = static_cast<int>(random.Below(100));
  size_t i = 0;
  while (point >= kPercent[i]) point -= kPercent[i++];
  return static_cast<ValueClass>(i);
}

ValueClass ValueClassOfSet(ValueClass first, int input_set) {
  const auto steps = static_cast<unsigned>(input_set) % kValueClasses;
  return static_cast<ValueClass>((static_cast<unsigned>(first) + steps) % kValueClasses);
}

absl::StatusOr<BufferPtr> DrawContents(DType dtype, const Layout& layout, const Need& need,
                                       Taste taste, ValueClass values, Random& random) {
  ASSIGN_OR_RETURN(BufferPtr storage, AllocateContents(Span(layout) * SizeOf(dtype)));
  if (storage->size() == 0) return storage;
  const auto fill = [&](auto word) {
    StorageFiller<decltype(word)>(layout, *storage, random).Fill(dtype, need, taste, values);
  };
  switch (SizeOf(dtype)) {
    case 1:
      fill(uint8_t{});
      break;
    case 2:
      fill(uint16_t{});
      break;
    case 4:
      fill(uint32_t{});
      break;
    default:
      fill(uint64_t{});
  }
  return storage;
}

}  // namespace stridewise
