#include "tests/core/fuzz/generate/nnapi_table.h"

#include <iterator>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/fuzz/generate/generator.h"
#include "core/fuzz/profile/profile.h"
#include "core/ops/op.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

using Cells = std::set<std::string>;

void AddJoins(const std::string& cat, int rank, bool requantizes, Cells& cells) {
  for (const int inputs : {2, 3}) {
    for (int dim = 0; dim < rank; ++dim) {
      const std::string cell = absl::StrCat(cat, " inputs=", inputs, " dim=", dim);
      cells.insert(cell);
      if (requantizes) cells.insert(cell + " requantizing");
    }
  }
}

void AddSplits(const std::string& split, int rank, Cells& cells) {
  for (const int parts : {2, 3}) {
    for (int dim = -rank; dim < rank; ++dim) {
      cells.insert(absl::StrCat(split, " parts=", parts, " dim=", dim));
    }
  }
}

Cells AllowedCells(int minor_version) {
  std::vector<std::string> dtypes = {"f32", "qu8"};
  if (minor_version >= 2) dtypes.insert(dtypes.end(), {"f16", "i32"});
  if (minor_version >= 3) dtypes.emplace_back("qi8");
  Cells cells;
  for (const std::string& dtype : dtypes) {
    for (int rank = 1; rank <= 4; ++rank) {
      const auto cell = [&](const char* op) {
        return absl::StrCat(op, " ", dtype, " rank=", rank);
      };
      if (minor_version >= 2) AddSplits(cell("split"), rank, cells);
      if (dtype == "i32") continue;
      AddJoins(cell("cat"), rank, minor_version >= 2 && dtype[0] == 'q', cells);
      for (int to = 1; to <= 4; ++to) cells.insert(absl::StrCat(cell("reshape"), " to=", to));
      if (minor_version == 0) continue;
      cells.insert({cell("permute"), cell("squeeze")});
      for (int dim = 0; dim < rank; ++dim) cells.insert(absl::StrCat(cell("mean"), " dim=", dim));
    }
  }
  return cells;
}

// Whatever no version allows shows in the cell, which is then in no table.
void NoteCall(const Program& program, const Node& node, Cells& cells) {
  const std::string op = node.op->name;
  const ValueIds operands = node.AllOperands();
  if (operands.empty()) return void(cells.insert(op));
  const Value& first = program[operands[0]];
  const Value& result = program[node.results[0]];
  const int rank = first.layout.rank();
  std::string cell = absl::StrCat(op, " ", Name(first.dtype), " rank=", rank);
  if (op == "cat") absl::StrAppend(&cell, " inputs=", operands.size(), " dim=", node.Int("dim"));
  if (op == "reshape") absl::StrAppend(&cell, " to=", result.layout.rank());
  if (op == "split") {
    absl::StrAppend(&cell, " parts=", node.results.size(), " dim=", node.Int("dim"));
  }

  ValueIds tensors = operands;
  tensors.insert(tensors.end(), node.results.begin(), node.results.end());
  const auto flag = [&](const ValueIds& ids, const char* text, auto holds) {
    if (absl::c_any_of(ids, [&](ValueId id) { return holds(program[id]); })) cell += text;
  };
  flag(tensors, " requantizing",
       [&](const Value& x) { return x.quantization != first.quantization; });
  flag(tensors, " mixing dtypes", [&](const Value& x) { return x.dtype != first.dtype; });
  flag(tensors, " empty", [](const Value& x) { return ElementCount(x.layout.shape) == 0; });
  flag(tensors, " beyond ranks 1 to 4",
       [](const Value& x) { return x.layout.rank() < 1 || x.layout.rank() > 4; });
  flag(node.results, " unequal",
       [&](const Value& x) { return x.layout.shape != result.layout.shape; });
  if (node.write != WriteMode::kNone) cell += " writing";

  const Dims dims = op == "mean" ? node.Ints("dim") : Dims();
  if (dims.empty()) cells.insert(cell);
  for (const int64_t dim : dims) cells.insert(absl::StrCat(cell, " dim=", (dim + rank) % rank));
}

}  // namespace

absl::StatusOr<NnapiAudit> AuditNnapi(int minor_version, uint64_t seed, int64_t programs) {
  ASSIGN_OR_RETURN(const Profile profile, ProfileNamed(absl::StrCat("nnapi-1.", minor_version)));
  ASSIGN_OR_RETURN(const Generator generator, Generator::Make({.support = profile.support}));
  Cells seen;
  for (int64_t index = 0; index < programs; ++index) {
    ASSIGN_OR_RETURN(const Program program,
                     generator.Generate({seed, static_cast<uint64_t>(index)}));
    for (const Node& node : program.nodes) NoteCall(program, node, seen);
    for (const auto& [spec, value] : program.inputs) {
      if (spec.base || spec.layout.offset != 0 || !IsContiguous(spec.layout)) {
        seen.insert("an input that is a view");
      }
    }
  }
  const Cells allowed = AllowedCells(minor_version);
  NnapiAudit audit{std::ssize(allowed)};
  absl::c_set_difference(allowed, seen, std::back_inserter(audit.missing));
  absl::c_set_difference(seen, allowed, std::back_inserter(audit.forbidden));
  return audit;
}

}  // namespace stridewise
