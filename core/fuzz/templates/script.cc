#include "core/fuzz/templates/script.h"

#include <algorithm>

#include "core/status/macros.h"

namespace stridewise::templates {
namespace {

void NameCalls(const text::Expression& target, const text::Expression& value, Script& script) {
  using Kind = text::Expression::Kind;
  if (target.kind == Kind::kName && value.kind == Kind::kChain &&
      value.children.back().kind == Kind::kCall) {
    script.names.emplace(value.children.back().position, target.word);
  }
  if (target.kind != Kind::kTuple || value.kind != Kind::kTuple) return;
  for (size_t i = 0; i < std::min(target.children.size(), value.children.size()); ++i) {
    NameCalls(target.children[i], value.children[i], script);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<const Script>> ReadScript(absl::string_view text,
                                                         const std::string& file_name,
                                                         const GeneratorOptions& options) {
  RETURN_IF_ERROR(CheckTextSize(text, file_name));
  auto script = std::make_unique<Script>(Script{
      .source = text::Source(file_name, text), .parse_options = {file_name}, .options = options});
  ASSIGN_OR_RETURN(script->block, text::ParseSyntax(script->source));
  for (const text::Statement& statement : script->block) {
    if (statement.kind != text::Statement::Kind::kAssign || statement.targets.empty()) continue;
    NameCalls(statement.targets[0], statement.value, *script);
  }
  script->max_elements = std::min(kMaxInstanceElements, options.support.max_elements);
  if (options.max_elements != GeneratorOptions().max_elements) {
    script->max_elements = std::min(script->max_elements, options.max_elements);
  }
  return script;
}

}  // namespace stridewise::templates
