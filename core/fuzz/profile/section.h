// Typed reading of a TOML table, in which a key that nobody asks for is a fault.
#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/dims/solver.h"

namespace stridewise {

// Reading goes on after a fault, and the first one is kept. A key that is absent changes nothing.
class Section {
 public:
  using Reader = absl::FunctionRef<void(Section&)>;
  // An error is blamed on the word.
  using WordReader = absl::FunctionRef<absl::Status(const std::string&)>;

  // Passes the file's top level to `read`. Faults start with "file:line:column".
  static absl::Status ReadFile(absl::string_view text, absl::string_view file_name, Reader read);

  bool Has(absl::string_view key) const;

  void Read(absl::string_view key, bool& value);
  void Read(absl::string_view key, double& value, double least, double most);
  void Read(absl::string_view key, int64_t& value, Range allowed);
  void Read(absl::string_view key, int& value, Range allowed);
  // A count, or `[least, most]`, where `most` may be `inf`.
  void Read(absl::string_view key, Range& value);
  void ReadWord(absl::string_view key, WordReader read);
  // A list of strings. A single one counts as a list.
  void ReadWords(absl::string_view key, WordReader read);

  void ReadTable(absl::string_view key, Reader read);
  // `[[key]]`, any number of times.
  void ReadTables(absl::string_view key, Reader read);
  // A table whose keys the user chooses, each of which holds a table.
  void ReadNamedTables(absl::string_view key,
                       absl::FunctionRef<void(const std::string& name, Section&)> read);

  // An error is blamed on the table as a whole.
  void Check(const absl::Status& status) {
    if (!status.ok()) Fail(table_.source(), status.message());
  }

 private:
  struct File {
    absl::string_view name;
    absl::Status status;
  };

  Section(const toml::table& table, File& file) : table_(table), file_(file) {}

  const toml::node* Find(absl::string_view key);
  void Enter(absl::string_view key, const toml::node& node, Reader read);
  void Finish(Reader read);
  void TakeWord(absl::string_view key, const toml::node& node, WordReader read);
  void Expected(absl::string_view key, const toml::node& node, absl::string_view what);
  void Fail(const toml::source_region& where, absl::string_view cause);

  const toml::table& table_;
  File& file_;
  std::vector<std::string> keys_;  // Those that were asked for.
};

}  // namespace stridewise
