#include "clients/cli/campaign/schedule.h"

#include <algorithm>

namespace stridewise::cli {

int64_t FirstFrom(Shard shard, int64_t index) {
  return index + ((shard.index - (index % shard.count) + shard.count) % shard.count);
}

int64_t CountIn(Shard shard, Stretch stretch) {
  const int64_t width = FirstFrom(shard, stretch.end) - FirstFrom(shard, stretch.begin);
  return std::max<int64_t>(width / shard.count, 0);
}

void IndexSet::Add(Stretch stretch) {
  int64_t begin = FirstFrom(shard_, stretch.begin);
  int64_t end = FirstFrom(shard_, stretch.end);
  if (begin >= end) return;
  for (auto run = runs_.begin(); run != runs_.end() && run->first <= end;) {
    if (run->second < begin) {
      ++run;
      continue;
    }
    begin = std::min(begin, run->first);
    end = std::max(end, run->second);
    run = runs_.erase(run);
  }
  runs_[begin] = end;
}

int64_t IndexSet::size() const {
  int64_t count = 0;
  for (const auto& [begin, end] : runs_) count += CountIn(shard_, {begin, end});
  return count;
}

std::optional<Stretch> IndexSet::FirstGap(Stretch within) const {
  Stretch gap{FirstFrom(shard_, within.begin), within.end};
  for (const auto& [begin, end] : runs_) {
    if (begin > gap.begin) {
      gap.end = std::min(gap.end, begin);
      break;
    }
    gap.begin = std::max(gap.begin, end);
  }
  return gap.begin < gap.end ? std::optional(gap) : std::nullopt;
}

bool IndexSet::Overlaps(const IndexSet& other) const {
  for (const auto& [begin, end] : runs_) {
    for (const auto& [other_begin, other_end] : other.runs_) {
      // The remainders of our indices repeat after this many.
      int64_t tries = other.shard_.count;
      for (int64_t index = FirstFrom(shard_, std::max(begin, other_begin));
           index < std::min(end, other_end) && tries > 0; index += shard_.count, --tries) {
        if (index % other.shard_.count == other.shard_.index) return true;
      }
    }
  }
  return false;
}

bool IndexSet::Includes(const IndexSet& other) const {
  return shard_ == other.shard_ && std::ranges::none_of(other.runs_, [&](const auto& run) {
           return FirstGap({run.first, run.second}).has_value();
         });
}

}  // namespace stridewise::cli
