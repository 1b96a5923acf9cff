// Parses expressions, with Python's grammar and precedence.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/program/text/syntax.h"
#include "core/program/text/token_stream.h"

namespace stridewise::text {

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenStream& tokens) : tokens_(tokens) {}

  // An expression, or a tuple of them without parentheses.
  absl::StatusOr<Expression> ParseTuple();

  // From now on `inf` and `nan` in a list are names like any other, not plain numbers.
  void ForgetConstants() { constants_hold_ = false; }

 private:
  using ItemParser = absl::StatusOr<Expression> (ExpressionParser::*)();

  absl::StatusOr<Expression> ParseItem();
  absl::StatusOr<Expression> ParseArgument();
  absl::StatusOr<Expression> ParseIndex();
  absl::StatusOr<Expression> ParseOneOrTuple(ItemParser parse_item);
  absl::Status ParseItems(ItemParser parse_item, const Token& opener, Expression& parent);
  absl::Status Close(const Token& opener);
  absl::Status CheckLength() const;

  absl::StatusOr<Expression> ParseExpression();
  absl::StatusOr<Expression> ParseNested(int precedence);
  absl::StatusOr<Expression> ParseOperators(int precedence);
  absl::StatusOr<Expression> ParsePrefixed();
  absl::StatusOr<Expression> ParseSuffixed();
  absl::StatusOr<Expression> ParseSuffix(Position callee);
  absl::StatusOr<Expression> ParseAtom();
  absl::StatusOr<Expression> ParseWord();
  absl::StatusOr<Expression> ParseList();
  std::optional<Number> TakeListedNumber();

  TokenStream& tokens_;
  int nesting_ = 0;
  int64_t listed_numbers_ = 0;
  int64_t listed_tokens_ = 0;
  bool constants_hold_ = true;
};

}  // namespace stridewise::text
