// A generated program under construction, which takes only so many ops, and only those on the menu.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/fuzz/generate/layouts.h"
#include "core/fuzz/generate/palette.h"
#include "core/program/builder.h"

namespace stridewise {

class Assembly {
 public:
  // If `lenient`, a repair may use an op that the options leave out.
  Assembly(const Setting& setting, bool lenient) : setting_(setting), lenient_(lenient) {}

  const Setting& setting() const { return setting_; }
  const Program& program() const { return builder_.program(); }
  // The reference lasts until the next change.
  const Value& operator[](ValueId id) const { return builder_[id]; }
  int room() const { return setting_.palette.op_count - static_cast<int>(program().nodes.size()); }

  absl::StatusOr<ValueId> AddInput(InputSpec spec) { return builder_.AddInput(std::move(spec)); }

  // These give nullopt, and change nothing, if there is no room or the call is not valid.
  // Add takes any call.
  std::optional<ValueIds> Add(BoundCall bound);
  // The others take an op's leading arguments, and only an op that the menu has for them. Repair is
  // for one that the program cannot do without.
  using Args = std::initializer_list<Arg>;
  std::optional<ValueId> Apply(OpCode code, Args args) { return Extra(code, args, false, false); }
  std::optional<ValueId> Write(OpCode code, Args args) { return Extra(code, args, true, false); }
  std::optional<ValueId> Repair(OpCode code, Args args) { return Extra(code, args, false, true); }

  // Whether PyTorch lays the value out as we do.
  bool IsCertain(ValueId id) { return certainty_.IsCertain(program(), id); }
  // Rules out writes to the value's storage, which PyTorch may or may not share with another.
  void Freeze(ValueId id) { frozen_.push_back((*this)[id].storage); }
  bool CanWrite(ValueId id) const;
  // The first value in its storage, through which any write to that shows.
  ValueId OwnerOf(ValueId id) const;

  // Makes it an output, unless it is one.
  void Return(ValueId id);
  void ReturnAgain(ValueId id) { outputs_.push_back(id); }
  const ValueIds& outputs() const { return outputs_; }

  absl::StatusOr<Program> Finish() && { return std::move(builder_).Finish(std::move(outputs_)); }

 private:
  std::optional<ValueId> Extra(OpCode code, Args args, bool in_place, bool needed);
  bool Runs(const Way& way, const Call& call) const;

  Setting setting_;
  bool lenient_;
  ProgramBuilder builder_;
  LayoutCertainty certainty_;
  absl::InlinedVector<int, 4> frozen_;  // Storages.
  ValueIds outputs_;
};

}  // namespace stridewise
