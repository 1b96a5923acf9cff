// Turns calls on objects into a program's nodes, and bounds the work of evaluating.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/program/builder.h"
#include "core/program/text/object.h"
#include "core/program/text/parse.h"
#include "core/program/text/source.h"

namespace stridewise::text {

// The items of tuples and lists that one program may make and read, in all.
inline constexpr int64_t kMaxItems = 10'000'000;

class Tracer {
 public:
  Tracer(const Source& source, const ParseOptions& options) : source_(source), options_(options) {}

  // What is being evaluated: the origin of new nodes, and the place of an error.
  Position position() const { return position_; }
  void MoveTo(Position position) { position_ = position; }

  const ParseOptions& options() const { return options_; }
  ProgramBuilder& builder() { return builder_; }
  // The reference lasts until the next node is added.
  const Value& operator[](ValueId tensor) const { return builder_[tensor]; }

  // Adds a node. The result is a tensor, or a tuple of them.
  absl::StatusOr<Object> CallOp(absl::string_view name, const Arguments& arguments);
  // For an op with one result.
  absl::StatusOr<ValueId> Apply(absl::string_view name, absl::Span<const Arg> arguments);

  // The variable's name, or "x_2" if an input is called "x" already. Without a variable, or with
  // one that is not ASCII, it is "input0", "input1" and so on, by position.
  std::string NewInputName(absl::string_view variable);

  // Counts `items` against kMaxItems.
  absl::Status Spend(Integer items);
  // Fails as Spend would, before a long sequence is made.
  absl::Status CheckAffordable(Integer items) const;

  absl::StatusOr<Object> MakeSequence(std::vector<Object> items, bool is_list = false);
  absl::StatusOr<Object> MakeTuple(const Dims& dims);
  // What `for` would give: a sequence's items, or a tensor's rows.
  absl::StatusOr<std::vector<Object>> Iterate(const Object& object);

 private:
  absl::StatusOr<Arg> ToArg(const Object& object, absl::string_view op);
  absl::StatusOr<Arg> SequenceToArg(const Object& object, absl::string_view op);

  const Source& source_;
  const ParseOptions& options_;
  ProgramBuilder builder_;
  Position position_ = 0;
  int64_t items_left_ = kMaxItems;
  std::map<std::string, int> input_name_uses_;
};

}  // namespace stridewise::text
