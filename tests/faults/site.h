// One node of a program, and the questions that an alteration asks about it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/ops/arguments.h"
#include "core/ops/op.h"
#include "core/program/program.h"

namespace stridewise::faults {

// Whether `names`, which are separated by spaces, hold the name of `op` or of its family.
bool IsAmong(const Op& op, absl::string_view names);

class Site {
 public:
  // `program` must outlive the site.
  Site(const Program& program, size_t position) : program_(&program), position_(position) {}

  const Program& program() const { return *program_; }
  size_t position() const { return position_; }
  const Node& node() const { return program_->nodes[position_]; }
  bool Is(absl::string_view names) const { return IsAmong(*node().op, names); }

  // The dtype that the operands are cast to.
  DType dtype() const { return node().operand_dtype; }
  bool on(DType wanted) const { return dtype() == wanted; }
  bool on_floats() const { return IsFloat(dtype()); }
  bool on_integers() const { return IsInteger(dtype()); }
  bool writes() const { return node().write != WriteMode::kNone; }

  // The tensors among the arguments, in order.
  int operand_count() const { return static_cast<int>(node().AllOperands().size()); }
  ValueId id(int operand = 0) const { return node().AllOperands()[operand]; }
  const Value& value(int operand = 0) const { return program()[id(operand)]; }
  const Layout& layout(int operand = 0) const { return value(operand).layout; }
  bool AnyLayout(absl::FunctionRef<bool(const Layout&)> holds) const;

  const Value& result() const { return program()[node().results[0]]; }
  int64_t size() const { return ElementCount(result().layout.shape); }

  // Of a reduction or a sort: the dimensions that it works along, and the elements in each lane.
  DimSet lane_dims() const;
  int64_t lane_length() const;

  // The argument, if it is a number.
  std::optional<double> number(absl::string_view name) const;

  // The node that gave the operand, if that is one of `names`.
  std::optional<Site> From(absl::string_view names, int operand = 0) const;
  bool IsProgramInput(int operand = 0) const;

  // The nearest node before or after this one for which `holds`.
  std::optional<Site> Earlier(absl::FunctionRef<bool(const Site&)> holds) const;
  std::optional<Site> Later(absl::FunctionRef<bool(const Site&)> holds) const;

  // Whether the node computes a result into `storage`, or from it.
  bool Stores(int storage) const;
  bool Loads(int storage) const;

 private:
  const Program* program_;
  size_t position_;
};

bool IsPermuted(const Layout& layout);   // Dense, in another order than row-major.
bool IsGapped(const Layout& layout);     // Not dense, and without overlap.
bool IsBroadcast(const Layout& layout);  // Has a stride of 0 along several elements.

// Whether a loop over `count` elements, `width` at a time, has both whole steps and a rest.
constexpr bool HasTail(int64_t count, int64_t width) { return count > width && count % width != 0; }

}  // namespace stridewise::faults
