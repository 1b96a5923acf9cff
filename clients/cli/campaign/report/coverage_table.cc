#include "clients/cli/campaign/report/coverage_table.h"

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "clients/cli/campaign/report/markup.h"
#include "clients/cli/campaign/totals.h"
#include "clients/cli/format.h"

namespace stridewise::cli {
namespace {

using Names = std::vector<std::string>;

// Those that are `used`, in the order of `usual` and then of the alphabet.
Names InUsualOrder(std::set<std::string> used,
                   const google::protobuf::RepeatedPtrField<std::string>& usual) {
  Names names;
  for (const std::string& name : usual) {
    if (used.erase(name) > 0) names.push_back(name);
  }
  names.insert(names.end(), used.begin(), used.end());
  return names;
}

class CoverageWriter {
 public:
  CoverageWriter(const v1::Totals& totals, const v1::DescribeResponse& server) : totals_(totals) {
    std::set<std::string> ops;
    std::set<std::string> dtypes;
    std::set<std::string> layouts(server.layouts().begin(), server.layouts().end());
    for (const auto& [cell, calls] : totals.coverage()) {
      const Names parts = absl::StrSplit(cell, ' ');
      if (parts.size() != 3) continue;
      ops.insert(parts[0]);
      dtypes.insert(parts[1]);
      layouts.insert(parts[2]);
    }
    dtypes_ = InUsualOrder(std::move(dtypes), server.dtypes());
    layouts_ = InUsualOrder(std::move(layouts), server.layouts());
    for (const v1::OpDescription& op : server.ops()) {
      // One that only writes is listed with an underscore, and counted without.
      for (const std::string& name : {op.name(), std::string(absl::StripSuffix(op.name(), "_"))}) {
        if (ops.erase(name) > 0) OpsOf(op.family()).push_back(name);
      }
    }
    for (const std::string& op : ops) OpsOf("other").push_back(op);
  }

  std::string Html() const {
    std::string html = Key();
    for (const auto& [family, ops] : families_) html += FamilyTable(family, ops);
    return html;
  }

 private:
  Names& OpsOf(const std::string& family) {
    const auto found = absl::c_find_if(families_, [&](const auto& f) { return f.first == family; });
    return (found == families_.end() ? families_.emplace_back(family, Names()) : *found).second;
  }

  std::string Key() const {
    std::string html =
        "<p class=\"key\"><span><i class=\"c\"></i> covered</span><span><i class=\"h\"></i> a "
        "hole: "
        "in reach, but never run</span><span><i></i> cannot be reached</span></p><p class=\"key\">";
    for (const std::string& layout : layouts_) {
      html += "<span><span class=\"marks\">";
      for (const std::string& other : layouts_) {
        html += other == layout ? "<i class=\"c\"></i>" : "<i></i>";
      }
      absl::StrAppend(&html, "</span> ", Escape(layout), "</span>");
    }
    return html + "</p>\n";
  }

  // A mark for each layout.
  std::string Cell(const std::string& op, const std::string& dtype, CellCount& count) const {
    std::string marks;
    Names calls;
    for (const std::string& layout : layouts_) {
      const auto found = totals_.coverage().find(CellKey(op, dtype, layout));
      if (found == totals_.coverage().end()) {
        marks += "<i></i>";
        continue;
      }
      count.Add(found->second);
      marks += found->second > 0 ? "<i class=\"c\"></i>" : "<i class=\"h\"></i>";
      calls.push_back(absl::StrCat(layout, " ", found->second));
    }
    const std::string title = absl::StrCat(
        op, " on ", dtype, ": ", calls.empty() ? "cannot be reached" : absl::StrJoin(calls, ", "));
    return absl::StrCat("<td title=\"", Escape(title), "\">", marks, "</td>");
  }

  std::string FamilyTable(const std::string& family, const Names& ops) const {
    constexpr size_t kRowsUnderAHeading = 30;
    std::string heading = "<tr class=\"dtypes\"><td></td>";
    for (const std::string& dtype : dtypes_)
      absl::StrAppend(&heading, "<th>", Escape(dtype), "</th>");
    std::string table;
    CellCount count;
    for (size_t row = 0; row < ops.size(); ++row) {
      const std::string& op = ops[row];
      if (row % kRowsUnderAHeading == 0) absl::StrAppend(&table, heading, "</tr>\n");
      absl::StrAppend(&table, "<tr><th>", Escape(op), "</th>");
      for (const std::string& dtype : dtypes_) table += Cell(op, dtype, count);
      table += "</tr>\n";
    }
    const int64_t holes = count.reachable - count.reached;
    return absl::StrCat(
        "<details open><summary><b>", Escape(family), "</b>",
        holes > 0 ? "<span class=\"tag hole\">" + FormatCount(holes, "hole") + "</span>" : "",
        "<small>", Grouped(count.reached), " covered</small></summary><div class=\"scroll\">",
        "<table class=\"coverage\">", table, "</table></div></details>\n");
  }

  const v1::Totals& totals_;
  Names dtypes_;
  Names layouts_;
  std::vector<std::pair<std::string, Names>> families_;
};

}  // namespace

std::string CoverageTables(const v1::Totals& totals, const v1::DescribeResponse& server) {
  return CoverageWriter(totals, server).Html();
}

}  // namespace stridewise::cli
