#include "core/fuzz/profile/section.h"

#include <cmath>
#include <optional>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/files/foreign.h"
#include "core/ops/spelling.h"
#include "core/program/text/source.h"
#include "core/status/macros.h"
#include "core/tensor/layout.h"

namespace stridewise {
namespace {

// The parser recurses for each part of a dotted key.
constexpr int64_t kMaxDots = 1000;

absl::Status BlameLine(absl::string_view file_name, const toml::source_region& where,
                       absl::string_view cause) {
  return Invalid(file_name, ":", where.begin.line, ":", where.begin.column, ": ", cause);
}

std::optional<int64_t> AsCount(const toml::node& node) {
  if (const auto* real = node.as_floating_point()) {
    // The library would cast it without a look at its range.
    if (real->get() >= static_cast<double>(kMaxElements)) return kMaxElements;
    if (std::isnan(real->get()) || real->get() < 0) return std::nullopt;
  }
  const std::optional<int64_t> count = node.is_number() ? node.value<int64_t>() : std::nullopt;
  return count >= 0 ? std::optional(std::min(*count, kMaxElements)) : std::nullopt;
}

bool NestsTooDeeply(absl::string_view text) {
  int64_t dots = 0;
  int64_t open = 0;
  for (const char c : text) {
    if (c == '{') ++open;
    if (c == '}') open = std::max<int64_t>(open - 1, 0);
    if (c == '\n' && open == 0) dots = 0;
    if (c == '.' && ++dots > kMaxDots) return true;
  }
  return false;
}

}  // namespace

absl::Status Section::ReadFile(absl::string_view text, absl::string_view file_name, Reader read) {
  const std::string plain = text::Normalize(text);
  if (absl::StripAsciiWhitespace(plain).empty()) {
    return Invalid(file_name, ": the file is empty; for no changes, write `format = 1` in it");
  }
  if (NestsTooDeeply(plain)) return Invalid(file_name, ": its keys nest too deeply");
  toml::table table;
  try {
    table = toml::parse(plain);
  } catch (const toml::parse_error& error) {
    if (const auto foreign = ExplainForeignFile(text)) return Invalid(file_name, ": ", *foreign);
    return BlameLine(file_name, error.source(),
                     absl::StrCat("this is not valid TOML: ", error.what()));
  }
  File file{file_name};
  Section(table, file).Finish(read);
  return file.status;
}

bool Section::Has(absl::string_view key) const { return table_.contains(std::string(key)); }

void Section::Read(absl::string_view key, bool& value) {
  const toml::node* node = Find(key);
  if (node == nullptr) return;
  if (!node->is_boolean()) return Expected(key, *node, "true or false");
  value = node->as_boolean()->get();
}

void Section::Read(absl::string_view key, double& value, double least, double most) {
  const toml::node* node = Find(key);
  if (node == nullptr) return;
  const double number = node->is_number() ? node->value_or(std::nan("")) : std::nan("");
  if (std::isnan(number) || number < least || number > most) {
    return Expected(key, *node, absl::StrCat("a number from ", least, " to ", most));
  }
  value = number;
}

void Section::Read(absl::string_view key, int64_t& value, Range allowed) {
  const toml::node* node = Find(key);
  if (node == nullptr) return;
  const std::optional<int64_t> count = AsCount(*node);
  if (!count || *count < allowed.low || *count > allowed.high) {
    const std::string upper =
        allowed.high == kMaxElements ? " up" : absl::StrCat(" to ", allowed.high);
    return Expected(key, *node, absl::StrCat("a whole number from ", allowed.low, upper));
  }
  value = *count;
}

void Section::Read(absl::string_view key, int& value, Range allowed) {
  int64_t wide = value;
  Read(key, wide, allowed);
  value = static_cast<int>(wide);
}

void Section::Read(absl::string_view key, Range& value) {
  const toml::node* node = Find(key);
  if (node == nullptr) return;
  const toml::array* ends = node->as_array();
  const bool is_pair = ends != nullptr && ends->size() == 2;
  const std::optional<int64_t> low = AsCount(is_pair ? ends->front() : *node);
  const std::optional<int64_t> high = AsCount(is_pair ? ends->back() : *node);
  if (!low || !high || *low > *high) {
    return Expected(key, *node, "a count, or its least and most, as in [1, 4] or [1, inf]");
  }
  value = {*low, *high};
}

void Section::ReadWord(absl::string_view key, WordReader read) {
  if (const toml::node* node = Find(key)) TakeWord(key, *node, read);
}

void Section::ReadWords(absl::string_view key, WordReader read) {
  const toml::node* node = Find(key);
  if (node == nullptr) return;
  if (!node->is_array()) return TakeWord(key, *node, read);
  for (const toml::node& item : *node->as_array()) TakeWord(key, item, read);
}

void Section::ReadTable(absl::string_view key, Reader read) {
  if (const toml::node* node = Find(key)) Enter(key, *node, read);
}

void Section::ReadTables(absl::string_view key, Reader read) {
  const toml::node* node = Find(key);
  if (node == nullptr) return;
  if (!node->is_array()) return Enter(key, *node, read);
  for (const toml::node& item : *node->as_array()) Enter(key, item, read);
}

void Section::ReadNamedTables(absl::string_view key,
                              absl::FunctionRef<void(const std::string&, Section&)> read) {
  ReadTable(key, [&](Section& outer) {
    for (const auto& entry : outer.table_) {
      const std::string name(entry.first.str());
      outer.ReadTable(name, [&](Section& inner) { read(name, inner); });
    }
  });
}

const toml::node* Section::Find(absl::string_view key) {
  return table_.get(keys_.emplace_back(key));
}

void Section::Enter(absl::string_view key, const toml::node& node, Reader read) {
  if (!node.is_table()) return Expected(key, node, "a table");
  Section(*node.as_table(), file_).Finish(read);
}

void Section::Finish(Reader read) {
  read(*this);
  for (const auto& entry : table_) {
    const std::string key(entry.first.str());
    if (absl::c_linear_search(keys_, key)) continue;
    std::string hint = SuggestName(key, keys_);
    if (hint.empty()) hint = absl::StrCat("; the keys here are ", absl::StrJoin(keys_, ", "));
    Fail(entry.first.source(), absl::StrCat("unknown key ", text::Quote(key), hint));
  }
}

void Section::TakeWord(absl::string_view key, const toml::node& node, WordReader read) {
  if (!node.is_string()) return Expected(key, node, "text in quotes");
  const absl::Status status = read(node.as_string()->get());
  if (!status.ok()) Fail(node.source(), status.message());
}

void Section::Expected(absl::string_view key, const toml::node& node, absl::string_view what) {
  Fail(node.source(), absl::StrCat(text::Quote(key), " takes ", what));
}

void Section::Fail(const toml::source_region& where, absl::string_view cause) {
  if (file_.status.ok()) file_.status = BlameLine(file_.name, where, cause);
}

}  // namespace stridewise
