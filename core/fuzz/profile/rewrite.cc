#include "core/fuzz/profile/rewrite.h"

#include <array>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/fuzz/profile/rewrite_site.h"
#include "core/ops/op.h"
#include "core/program/builder.h"
#include "core/program/text/parse.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

size_t IndexOf(ValueId id) { return static_cast<size_t>(id); }

bool Mentions(const Program& side, ValueId variable) {
  return side.outputs[0] == variable || absl::c_any_of(side.nodes, [&](const Node& node) {
           return absl::c_linear_search(node.AllOperands(), variable);
         });
}

absl::StatusOr<Program> ParseSide(absl::string_view expression) {
  std::string text;
  for (size_t v = 0; v < kRewriteVariables.size(); ++v) {
    absl::StrAppend(&text, kRewriteVariables[v], " = input(", v == kMaskVariable ? "bool" : "f32",
                    ", [1, 1])\n");
  }
  absl::StrAppend(&text, "return ", absl::StripAsciiWhitespace(expression));
  absl::StatusOr<Program> side = ParseProgram(text, {.file_name = "rewrite"});
  if (!side.ok()) {
    // The place is in text that the user never saw.
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(side.status().message(), absl::MaxSplits(": ", 1));
    return Invalid(parts.second.substr(0, parts.second.find('\n')));
  }
  const auto is_arithmetic = [&](const Node& node) {
    return (std::holds_alternative<ElementwiseOp>(node.op->code) ||
            std::holds_alternative<MatmulOp>(node.op->code) ||
            node.op->code == OpCode(ReductionOp::kSum)) &&
           !node.aliases && node.write == WriteMode::kNone &&
           IsFloat((*side)[node.results[0]].dtype);
  };
  if (side->outputs.size() != 1 || side->inputs.size() != kRewriteVariables.size() ||
      !absl::c_all_of(side->nodes, is_arithmetic)) {
    return Invalid(
        "each side of a rewrite is one expression of elementwise ops, products and sums of floats");
  }
  return side;
}

// Adds `node`, with its tensors renamed, and notes the new names of its results.
absl::Status AddRenamed(const Node& node, std::vector<ValueId>& names, ProgramBuilder& builder) {
  BoundCall bound{{node.op, node.args}, node.write == WriteMode::kInPlace, node.out};
  const auto rename = [&](ValueId& id) { id = names[IndexOf(id)]; };
  absl::c_for_each(bound.out, rename);
  for (Arg& arg : bound.call.args) {
    if (auto* id = std::get_if<ValueId>(&arg)) rename(*id);
    if (auto* ids = std::get_if<ValueIds>(&arg)) absl::c_for_each(*ids, rename);
  }
  ASSIGN_OR_RETURN(const ValueIds results, builder.Add(std::move(bound), node.origin));
  for (size_t i = 0; i < results.size(); ++i) names[IndexOf(node.results[i])] = results[i];
  return absl::OkStatus();
}

// Adds the addmm of a right side, whose operands may have any ranks that fold into matrices.
absl::Status AddFolded(const Node& node, std::vector<ValueId>& names, ProgramBuilder& builder) {
  const auto apply = [&](absl::string_view op, ValueId id, const Dims& sizes) {
    return builder.Apply(op, {id, sizes});
  };
  ValueIds operands = node.AllOperands();
  for (ValueId& id : operands) id = names[IndexOf(id)];
  ASSIGN_OR_RETURN(const ValueIds product, builder.Apply("matmul", {operands[1], operands[2]}));
  const Dims shape = builder.program()[product[0]].layout.shape;
  const Dims right = builder.program()[operands[2]].layout.shape;
  if (right.size() > 2) return Invalid("a batch of products does not fold");
  const int64_t columns = right.size() == 2 ? right[1] : 1;
  ASSIGN_OR_RETURN(const ValueIds spread, apply("expand", operands[0], shape));
  ASSIGN_OR_RETURN(const ValueIds c, apply("reshape", spread[0], {-1, columns}));
  ASSIGN_OR_RETURN(const ValueIds a, apply("reshape", operands[1], {-1, right[0]}));
  ASSIGN_OR_RETURN(const ValueIds b, apply("reshape", operands[2], {-1, columns}));
  ASSIGN_OR_RETURN(const ValueIds sum,
                   builder.Apply("addmm", {c[0], a[0], b[0]},
                                 {{"beta", node["beta"]}, {"alpha", node["alpha"]}}));
  ASSIGN_OR_RETURN(const ValueIds result, apply("reshape", sum[0], shape));
  names[IndexOf(node.results[0])] = result[0];
  return absl::OkStatus();
}

// Adds the sum of a right side, which takes away all the dims that those on the left do.
absl::Status AddSum(const Node& node, const Dims& dims, const Dims& shape,
                    std::vector<ValueId>& names, ProgramBuilder& builder) {
  const ValueId input = names[IndexOf(node.Operand("input"))];
  ASSIGN_OR_RETURN(const ValueIds sum, builder.Apply("sum", {input, dims}));
  ASSIGN_OR_RETURN(const ValueIds result, builder.Apply("reshape", {sum[0], shape}));
  names[IndexOf(node.results[0])] = result[0];
  return absl::OkStatus();
}

// A copy, in `dtype`, that no later write reaches. A number stays as exact as arithmetic keeps it.
absl::StatusOr<ValueIds> Snapshot(const RewriteSite::Reading& reading, DType dtype,
                                  const std::vector<ValueId>& names, ProgramBuilder& builder) {
  const auto* id = std::get_if<ValueId>(&reading.arg);
  if (id == nullptr) {
    return builder.Apply("full", {Dims(), reading.arg}, {{"dtype", ArithmeticDType(dtype)}});
  }
  ASSIGN_OR_RETURN(ValueIds copy, builder.Apply("to", {names[IndexOf(*id)], dtype},
                                                {{"copy", Scalar::Bool(true)}}));
  for (auto hop = reading.hops.rbegin(); hop != reading.hops.rend(); ++hop) {
    ASSIGN_OR_RETURN(
        const ValueIds storage,
        builder.Apply("zeros", {Dims{ElementCount(hop->from.shape)}}, {{"dtype", dtype}}));
    const auto view = [&](const Layout& layout) {
      return builder.Apply("as_strided",
                           {storage[0], layout.shape, layout.strides, Scalar::Int(layout.offset)});
    };
    ASSIGN_OR_RETURN(const ValueIds stored, view(hop->from));
    RETURN_IF_ERROR(builder.Apply("copy_", {stored[0], copy[0]}).status());
    ASSIGN_OR_RETURN(copy, view(hop->to));
  }
  return copy;
}

struct Rewritten {
  Program program;
  size_t next_root = 0;  // The first node that may be rewritten still.
};

// The root stays, and its result is overwritten, so that every layout and alias is kept.
absl::StatusOr<Rewritten> RewriteAt(const Program& program, const Program& to,
                                    const RewriteSite& site) {
  ProgramBuilder builder;
  std::vector<ValueId> names(program.values.size());
  for (const Input& input : program.inputs) {
    ASSIGN_OR_RETURN(names[IndexOf(input.value)], builder.AddInput(input.spec));
  }
  std::vector<ValueId> names_in_side(to.values.size());
  const Node& root = program.nodes[site.root];
  size_t next_root = 0;
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    for (size_t v = 0; v < site.variables.size(); ++v) {
      const std::optional<RewriteSite::Reading>& reading = site.variables[v];
      if (!reading || reading->reader != i) continue;
      const DType dtype = v == kMaskVariable ? DType::kBool : root.operand_dtype;
      ASSIGN_OR_RETURN(const ValueIds copy, Snapshot(*reading, dtype, names, builder));
      names_in_side[v] = copy[0];
    }
    RETURN_IF_ERROR(AddRenamed(program.nodes[i], names, builder));
    if (i != site.root) continue;
    next_root = builder.program().nodes.size();
    for (const Node& node : to.nodes) {
      if (node.op->code == OpCode(ReductionOp::kSum)) {
        const Dims& shape = program[root.results[0]].layout.shape;
        RETURN_IF_ERROR(AddSum(node, site.summed, shape, names_in_side, builder));
        continue;
      }
      const bool folds = node.op->code == OpCode(MatmulOp::kAddmm);
      RETURN_IF_ERROR((folds ? AddFolded : AddRenamed)(node, names_in_side, builder));
    }
    const std::array<Arg, 2> ends = {names[IndexOf(root.results[0])],
                                     names_in_side[IndexOf(to.outputs[0])]};
    RETURN_IF_ERROR(builder.Apply("copy_", ends).status());
  }
  ValueIds outputs = program.outputs;
  for (ValueId& id : outputs) id = names[IndexOf(id)];
  ASSIGN_OR_RETURN(Program rewritten, std::move(builder).Finish(std::move(outputs)));
  return Rewritten{std::move(rewritten), next_root};
}

// Sites are taken in the order of their roots, so that each choice of them comes up once.
void Explore(const Program& program, size_t first_root, absl::Span<const Rewrite> rewrites,
             size_t limit, std::vector<Program>& found) {
  for (size_t root = first_root; root < program.nodes.size(); ++root) {
    for (const Rewrite& rewrite : rewrites) {
      if (found.size() >= limit) return;
      const std::optional<RewriteSite> site = MatchRewrite(*rewrite.from, program, root);
      if (!site) continue;
      const absl::StatusOr<Rewritten> next = RewriteAt(program, *rewrite.to, *site);
      if (!next.ok()) continue;
      found.push_back(next->program);
      Explore(next->program, next->next_root, rewrites, limit, found);
    }
  }
}

}  // namespace

absl::StatusOr<Rewrite> ParseRewrite(absl::string_view text) {
  const std::vector<absl::string_view> sides = absl::StrSplit(text, "->");
  if (sides.size() != 2) return Invalid("a rewrite has two sides, as in \"log(exp(a)) -> a\"");
  ASSIGN_OR_RETURN(Program from, ParseSide(sides[0]));
  ASSIGN_OR_RETURN(Program to, ParseSide(sides[1]));
  if (IsRewriteVariable(from.outputs[0])) return Invalid("the left side of a rewrite needs an op");
  for (const Input& input : to.inputs) {
    if (Mentions(to, input.value) && !Mentions(from, input.value)) {
      return Invalid("the right side of this rewrite uses ", input.spec.name,
                     ", which the left side lacks");
    }
  }
  return Rewrite{std::make_shared<const Program>(std::move(from)),
                 std::make_shared<const Program>(std::move(to))};
}

std::vector<Program> RewrittenPrograms(const Program& program, absl::Span<const Rewrite> rewrites,
                                       size_t limit) {
  std::vector<Program> found;
  Explore(program, 0, rewrites, limit, found);
  return found;
}

}  // namespace stridewise
