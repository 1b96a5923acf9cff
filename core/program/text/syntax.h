// The syntax tree of a program's text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/program/text/number.h"
#include "core/program/text/source.h"

namespace stridewise::text {

// Brackets and prefix operators within one another. It bounds the depth of every tree.
inline constexpr int kMaxNesting = 200;
// Tokens other than the plain numbers in lists, and those numbers.
inline constexpr int64_t kMaxTokens = 2'000'000;
inline constexpr int64_t kMaxListedNumbers = 4'000'000;

struct Expression {
  enum class Kind : uint8_t {
    kNone,
    kEllipsis,
    kNumber,       // numbers[0]
    kString,       // word
    kName,         // word
    kTuple,        // (children...)
    kList,         // [numbers..., children...], which keeps long lists of data small
    kSlice,        // children[0]:children[1]:children[2]
    kStarred,      // *children[0]
    kKeyword,      // word=children[0]
    kUnary,        // op children[0]
    kComparison,   // children[0], then kBinary steps that each compare with the one before
    kConditional,  // children[0] if children[1] else children[2]
    // children[0], then steps that each apply to the value so far. `a.f(b) * c + d` is one chain of
    // four steps, so that a long expression is not a deep one.
    kChain,
    // The steps.
    kAttribute,  // .word
    kCall,       // (children...)
    kSubscript,  // [children[0]]
    kBinary,     // op children[0]
  };

  Kind kind = Kind::kNone;
  Position position = 0;  // Where an error in it is shown.
  Operator op = Operator::kAdd;
  std::string word;
  std::vector<Number> numbers;
  std::vector<Expression> children;
};

struct Statement {
  enum class Kind : uint8_t {
    kAssign,   // targets[0] = targets[1] = ... = value; a bare expression has no targets
    kAugment,  // targets[0] op= value
    kDelete,   // del targets...
    kReturn,
  };

  Kind kind = Kind::kAssign;
  Position position = 0;
  Operator op = Operator::kAdd;
  std::vector<Expression> targets;
  Expression value;
};

using Block = std::vector<Statement>;

// The block ends with its only kReturn. Imports and `pass` leave no statement.
absl::StatusOr<Block> ParseSyntax(const Source& source);

}  // namespace stridewise::text
