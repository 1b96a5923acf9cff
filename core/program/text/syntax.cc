#include "core/program/text/syntax.h"

#include <utility>

#include "absl/strings/strip.h"
#include "core/program/text/expression_parser.h"
#include "core/program/text/token_stream.h"
#include "core/status/macros.h"

namespace stridewise::text {
namespace {

// The operator of `+=` and its kin.
std::optional<Operator> AugmentedOperator(const Token& token) {
  absl::string_view spelling = token.spelling;
  if (token.kind != TokenKind::kSymbol || !absl::ConsumeSuffix(&spelling, "=")) return std::nullopt;
  for (int i = 0; i < static_cast<int>(Operator::kEqual); ++i) {
    if (Spelling(static_cast<Operator>(i)) == spelling) return static_cast<Operator>(i);
  }
  return std::nullopt;
}

bool IsUnsupportedStatement(absl::string_view word) {
  return word == "def" || word == "class" || word == "for" || word == "while" || word == "if" ||
         word == "with" || word == "try" || word == "assert" || word == "raise";
}

class StatementParser {
 public:
  explicit StatementParser(const Source& source)
      : source_(source), tokens_(source), expressions_(tokens_) {}

  absl::StatusOr<Block> ParseProgram() {
    if (tokens_.At(TokenKind::kEnd)) return tokens_.ErrorAt(0, "the program is empty");
    const int indentation = Indentation(source_.text(), tokens_.current());
    Block block;
    Position last_line = 0;
    while (!tokens_.At(TokenKind::kEnd)) {
      last_line = tokens_.current().position;
      if (Indentation(source_.text(), tokens_.current()) != indentation) {
        return tokens_.ErrorAt(last_line, "this line is not indented like the first");
      }
      RETURN_IF_ERROR(ParseLine(block));
    }
    if (HasReturned(block)) return block;
    return tokens_.ErrorAt(last_line, "the program must end by returning its results: `return y`");
  }

 private:
  static bool HasReturned(const Block& block) {
    return !block.empty() && block.back().kind == Statement::Kind::kReturn;
  }

  bool AtEndOfStatement() const {
    return tokens_.At(TokenKind::kNewline) || tokens_.At(TokenKind::kEnd) || tokens_.At(";");
  }

  absl::Status ParseLine(Block& block) {
    do {
      if (HasReturned(block)) {
        return tokens_.ErrorAt(tokens_.current().position, "nothing may follow `return`");
      }
      RETURN_IF_ERROR(ParseStatement(block));
    } while (tokens_.TakeIf(";") && !tokens_.At(TokenKind::kNewline));
    if (!tokens_.At(TokenKind::kNewline)) return tokens_.Unexpected("the end of the line");
    tokens_.Take();
    return absl::OkStatus();
  }

  absl::Status ParseStatement(Block& block) {
    const Token first = tokens_.current();
    if (IsUnsupportedStatement(first.spelling)) {
      return tokens_.ErrorAt(first.position,
                             absl::StrCat(Quote(first.spelling),
                                          " is not supported: a program is a straight line of "
                                          "assignments and calls that ends with `return`"));
    }
    if (tokens_.TakeIf("pass")) return absl::OkStatus();
    if (tokens_.At("import") || tokens_.At("from")) {
      while (!AtEndOfStatement()) tokens_.Take();
      return absl::OkStatus();
    }
    Statement& statement = block.emplace_back(Statement{.position = first.position});
    if (tokens_.TakeIf("del")) return ParseDelete(statement);
    if (!tokens_.TakeIf("return")) return ParseAssignment(statement);
    statement.kind = Statement::Kind::kReturn;
    ASSIGN_OR_RETURN(statement.value, expressions_.ParseTuple());
    return absl::OkStatus();
  }

  absl::Status ParseDelete(Statement& statement) {
    statement.kind = Statement::Kind::kDelete;
    ASSIGN_OR_RETURN(Expression names, expressions_.ParseTuple());
    if (names.kind == Expression::Kind::kTuple) {
      statement.targets = std::move(names.children);
    } else {
      statement.targets.push_back(std::move(names));
    }
    for (const Expression& target : statement.targets) {
      if (target.kind == Expression::Kind::kName) continue;
      return tokens_.ErrorAt(target.position, "only names can be deleted");
    }
    return absl::OkStatus();
  }

  absl::Status ParseAssignment(Statement& statement) {
    ASSIGN_OR_RETURN(statement.value, expressions_.ParseTuple());
    if (statement.value.kind == Expression::Kind::kName && tokens_.TakeIf(":")) {
      RETURN_IF_ERROR(expressions_.ParseTuple().status());  // An annotation means nothing.
    }
    if (const std::optional<Operator> op = AugmentedOperator(tokens_.current())) {
      statement.kind = Statement::Kind::kAugment;
      statement.op = *op;
      statement.position = tokens_.Take().position;
      return ParseNextValue(statement);
    }
    while (tokens_.TakeIf("=")) RETURN_IF_ERROR(ParseNextValue(statement));
    return absl::OkStatus();
  }

  // What was taken for the value turns out to be a target.
  absl::Status ParseNextValue(Statement& statement) {
    RETURN_IF_ERROR(CheckTarget(statement.value, statement.kind == Statement::Kind::kAssign));
    statement.targets.push_back(std::move(statement.value));
    ASSIGN_OR_RETURN(statement.value, expressions_.ParseTuple());
    return absl::OkStatus();
  }

  absl::Status CheckTarget(const Expression& target, bool may_unpack) {
    using Kind = Expression::Kind;
    if (target.kind == Kind::kName) {
      if (target.word == "inf" || target.word == "nan") expressions_.ForgetConstants();
      return absl::OkStatus();
    }
    if (target.kind == Kind::kChain && target.children.back().kind == Kind::kSubscript) {
      return absl::OkStatus();
    }
    const bool is_sequence = target.kind == Kind::kTuple || target.kind == Kind::kList;
    if (!may_unpack || !is_sequence || !target.numbers.empty()) {
      return tokens_.ErrorAt(target.position, "only a name or a subscript can be assigned to");
    }
    int stars = 0;
    for (const Expression& item : target.children) {
      const bool starred = item.kind == Kind::kStarred;
      if (starred && ++stars > 1) return tokens_.ErrorAt(item.position, "a second starred target");
      RETURN_IF_ERROR(CheckTarget(starred ? item.children[0] : item, true));
    }
    return absl::OkStatus();
  }

  const Source& source_;
  TokenStream tokens_;
  ExpressionParser expressions_;
};

}  // namespace

absl::StatusOr<Block> ParseSyntax(const Source& source) {
  return StatementParser(source).ParseProgram();
}

}  // namespace stridewise::text
