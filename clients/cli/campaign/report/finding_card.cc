#include "clients/cli/campaign/report/finding_card.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/cli/campaign/report/finding_text.h"
#include "clients/cli/campaign/report/markup.h"
#include "clients/cli/format.h"
#include "clients/cpp/client.h"

namespace stridewise::cli {
namespace {

constexpr int64_t kLongestSide = 64;

// 0 for a cell that is right, and 3 for one that is all wrong.
int ShadeOf(uint8_t share) {
  if (share == 0) return 0;
  return share == UINT8_MAX ? 3 : 1 + (share / 128);
}

// Each run of cells in a row is a stroke, which keeps a page of many maps small.
std::string StrokesOf(const v1::WrongMap& map) {
  std::array<std::string, 4> paths;
  for (int64_t row = 0; row < map.rows(); ++row) {
    const auto shade = [&](int64_t column) {
      return ShadeOf(map.shares()[(row * map.columns()) + column]);
    };
    for (int64_t begin = 0, end = 0; begin < map.columns(); begin = end) {
      while (end < map.columns() && shade(end) == shade(begin)) ++end;
      absl::StrAppend(&paths[shade(begin)], "M", begin, " ", row, ".5h", end - begin);
    }
  }
  std::string svg;
  for (size_t shade = 1; shade < paths.size(); ++shade) {
    if (paths[shade].empty()) continue;
    absl::StrAppend(&svg, "<path class=\"w", shade, "\" d=\"", paths[shade], "\"/>");
  }
  return svg;
}

std::string GridLinesOf(const v1::WrongMap& map) {
  std::string path;
  for (int64_t x = 1; x < map.columns(); ++x) absl::StrAppend(&path, "M", x, " 0v", map.rows());
  for (int64_t y = 1; y < map.rows(); ++y) absl::StrAppend(&path, "M0 ", y, "h", map.columns());
  return path.empty() ? "" : absl::StrCat("<path class=\"grid\" d=\"", path, "\"/>");
}

std::string MapCaption(const v1::Judgement& judgement) {
  const v1::WrongMap& map = judgement.wrong_map();
  const v1::BadElement& bad = judgement.first_bad();
  std::string caption =
      absl::StrCat(bad.has_input() ? absl::StrCat("The storage of input ", bad.input())
                                   : absl::StrCat("Output ", bad.output()),
                   ", of shape [", absl::StrJoin(map.shape(), ", "), "].");
  double elements = 1;
  for (const int64_t size : map.shape()) elements *= static_cast<double>(size);
  const double each = elements / static_cast<double>(map.shares().size());
  if (each > 1) {
    absl::StrAppendFormat(&caption,
                          " A cell is about %.0f elements, and paler where fewer are wrong.",
                          std::max(each, 2.0));
  }
  if (map.shape_size() > 2) caption += " Rows run through all dimensions but the last.";
  return caption;
}

std::string FactList(const Facts& facts) {
  std::string html;
  for (const auto& [label, value] : facts) {
    absl::StrAppend(&html, "<dt>", Escape(label), "</dt><dd>", Escape(value), "</dd>");
  }
  return html.empty() ? "" : absl::StrCat("<dl>", html, "</dl>");
}

// `program` is abridged already.
std::string ProgramPane(absl::string_view title, int ops, const std::string& program,
                        const v1::Judgement& judgement) {
  std::string html = absl::StrCat("<section><h4>", title,
                                  ops > 0 ? " <small>" + FormatCount(ops, "op") + "</small>" : "",
                                  "</h4><pre>", Escape(program), "</pre>");
  Facts facts = BadElementFacts(judgement);
  if (facts.empty()) {
    absl::StrAppend(&html, "<p class=\"message\">", Escape(Abridge(judgement.message())), "</p>");
  } else {
    facts[0].first = "first at";
    facts.emplace(facts.begin(), "wrong", FormatCount(judgement.bad_elements(), "element"));
    html += FactList(facts);
  }
  if (const std::string svg = WrongMapSvg(judgement.wrong_map()); !svg.empty()) {
    absl::StrAppend(&html, "<figure>", svg, "<figcaption>", MapCaption(judgement),
                    "</figcaption></figure>");
  }
  return html + "</section>";
}

}  // namespace

std::string WrongMapSvg(const v1::WrongMap& map) {
  const auto fits = [](int64_t side) { return side >= 1 && side <= kLongestSide; };
  if (!fits(map.rows()) || !fits(map.columns()) ||
      std::ssize(map.shares()) != map.rows() * map.columns()) {
    return "";
  }
  // In pixels. Cells are square unless that would leave the picture too thin to read.
  const int64_t width = std::min<int64_t>(384 / map.columns(), 24);
  const int64_t height = std::min<int64_t>(192 / map.rows(), 24);
  return absl::StrFormat(
      R"(<svg class="map" role="img" aria-label="Where the wrong elements lie" width="%d" )"
      R"(height="%d" viewBox="0 0 %d %d" preserveAspectRatio="none">%s%s</svg>)",
      width * map.columns(), height * map.rows(), map.columns(), map.rows(), StrokesOf(map),
      std::min(width, height) >= 6 ? GridLinesOf(map) : "");
}

std::string FindingCard(const StoredFinding& stored, bool is_open) {
  const v1::Finding& finding = stored.finding();
  const std::string id = Escape(finding.id());
  std::string html =
      absl::StrCat("<details class=\"finding\" id=\"", id, "\"", is_open ? " open" : "",
                   "><summary><code>", id, "</code><b>", Escape(finding.signature()), "</b>");
  if (finding.has_judgement()) {
    absl::StrAppend(&html, "<span class=\"tag new\">", VerdictName(finding.judgement().verdict()),
                    "</span><small>", FormatCount(stored.record.hits(), "hit"), "</small>");
  }
  const bool is_minimized = !finding.original().empty() && finding.original() != finding.program();
  absl::StrAppend(&html, "</summary><div class=\"panes\">",
                  ProgramPane(is_minimized ? "Minimized" : "Program", finding.ops(),
                              Abridge(finding.program()), finding.judgement()));
  if (is_minimized) {
    constexpr size_t kShortLine = 100;  // Or its data would bury its ops.
    html += ProgramPane("As it first failed", finding.original_ops(),
                        Abridge(finding.original(), kShortLine), finding.original_judgement());
  }
  Facts facts = FrequencyFacts(stored.record);
  if (stored.record.has_origin()) {
    facts.emplace_back("replay", ReplayCommand(stored.record, stored.dir));
  }
  return absl::StrCat(html, "</div>", FactList(facts), "</details>\n");
}

}  // namespace stridewise::cli
