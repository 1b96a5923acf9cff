// Adding up what blocks and shards have counted.
#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "stridewise/v1/folder.pb.h"

namespace stridewise::cli {

void AddTo(v1::Totals& totals, const v1::CampaignSummary& block);
void AddTo(v1::Totals& totals, const v1::Totals& other);

// 0 for an id that no program hit.
int64_t HitsOf(const v1::Totals& totals, const std::string& id);

// A key of Totals::coverage.
std::string CellKey(absl::string_view op, absl::string_view dtype, absl::string_view layout);

struct CellCount {
  int64_t reached = 0;
  int64_t reachable = 0;  // With those that were reached.

  void Add(int64_t calls) {
    reached += calls > 0 ? 1 : 0;
    ++reachable;
  }
};

CellCount CountCells(const v1::Totals& totals);

}  // namespace stridewise::cli
