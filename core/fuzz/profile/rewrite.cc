#include "core/fuzz/profile/rewrite.h"

#include <array>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/ops/op.h"
#include "core/program/builder.h"
#include "core/program/text/parse.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

// Those from kFirstNumberVariable on stand for numbers alone, and the last for a bool tensor.
constexpr auto kRewriteVariables = std::to_array({"a", "b", "c", "d", "k1", "k2", "m"});
constexpr size_t kFirstNumberVariable = 4;
constexpr size_t kMaskVariable = kRewriteVariables.size() - 1;

size_t IndexOf(ValueId id) { return static_cast<size_t>(id); }

// A side's variables are its first values.
bool IsVariable(ValueId id) { return IndexOf(id) < kRewriteVariables.size(); }

const Node& MakerIn(const Program& side, ValueId id) {
  return *absl::c_find_if(side.nodes, [&](const Node& node) { return node.results[0] == id; });
}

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
            std::holds_alternative<MatmulOp>(node.op->code)) &&
           !node.aliases && node.write == WriteMode::kNone &&
           IsFloat((*side)[node.results[0]].dtype);
  };
  if (side->outputs.size() != 1 || side->inputs.size() != kRewriteVariables.size() ||
      !absl::c_all_of(side->nodes, is_arithmetic)) {
    return Invalid(
        "each side of a rewrite is one expression of elementwise ops and products on floats");
  }
  return side;
}

// Whether it is matmul, or one of its special cases.
bool IsProduct(const Node& node) {
  using enum MatmulOp;
  return absl::c_linear_search(std::to_array<OpCode>({kMatmul, kMm, kBmm, kMv, kDot}),
                               node.op->code);
}

bool Commutes(const Node& node) {
  if (node.op->code == OpCode(ElementwiseOp::kMul)) return true;
  return node.op->code == OpCode(ElementwiseOp::kAdd) && node.Number("alpha").ToDouble() == 1;
}

// An argument of the node at `reader`, as it is when that node runs.
struct Reading {
  Arg arg;
  size_t reader = 0;
};

// A place where a rewrite applies.
struct Site {
  const Rewrite* rewrite = nullptr;
  size_t root = 0;  // The node whose result it replaces.
  std::array<std::optional<Reading>, kRewriteVariables.size()> variables;
};

class Matcher {
 public:
  Matcher(const Program& program, const Rewrite& rewrite, size_t root)
      : program_(program), from_(*rewrite.from), site_{&rewrite, root} {}

  std::optional<Site> Match() && {
    if (!MatchNode(MakerIn(from_, from_.outputs[0]), site_.root)) return std::nullopt;
    return std::move(site_);
  }

 private:
  // The last node before `reader` that wrote to the storage of `id`.
  std::optional<size_t> LastWriter(ValueId id, size_t reader) const {
    const auto shares = [&](ValueId other) {
      return program_[other].storage == program_[id].storage;
    };
    for (size_t i = reader; i-- > 0;) {
      const Node& node = program_.nodes[i];
      if (!node.aliases && absl::c_any_of(node.results, shares)) return i;
    }
    return std::nullopt;
  }

  bool AreAlike(ValueId a, ValueId b) const {
    return program_[a].dtype == program_[b].dtype && program_[a].layout == program_[b].layout;
  }

  // The node that computed what `reader` finds in `id`, looking through plain copies.
  std::optional<size_t> Maker(ValueId id, size_t reader) const {
    for (;;) {
      const std::optional<size_t> writer = LastWriter(id, reader);
      if (!writer || !AreAlike(program_.nodes[*writer].results[0], id)) return std::nullopt;
      const Node& node = program_.nodes[*writer];
      const bool overwrites = node.op->code == OpCode(WriteOp::kCopy) && node.IsTensor("src");
      const bool copies = node.op->code == OpCode(ViewOp::kClone) ||
                          (node.op->code == OpCode(ElementwiseOp::kTo) &&
                           program_[node.Operand("input")].dtype == program_[id].dtype);
      if (!overwrites && !copies) return writer;
      id = node.Operand(overwrites ? "src" : "input");
      reader = *writer;
    }
  }

  bool AreEqual(const Reading& a, const Reading& b) const {
    const auto* first = std::get_if<ValueId>(&a.arg);
    const auto* second = std::get_if<ValueId>(&b.arg);
    if (first == nullptr || second == nullptr) return a.arg == b.arg;
    return program_[*first].storage == program_[*second].storage && AreAlike(*first, *second) &&
           LastWriter(*first, a.reader) == LastWriter(*second, b.reader);
  }

  // The bool tensor that is read, as it is or through a cast.
  std::optional<Reading> AsMask(const Reading& reading) const {
    const auto* id = std::get_if<ValueId>(&reading.arg);
    if (id == nullptr) return std::nullopt;
    if (program_[*id].dtype == DType::kBool) return reading;
    const std::optional<size_t> maker = Maker(*id, reading.reader);
    if (!maker || program_.nodes[*maker].op->code != OpCode(ElementwiseOp::kTo))
      return std::nullopt;
    return AsMask({program_.nodes[*maker]["input"], *maker});
  }

  bool MatchVariable(ValueId variable, const Reading& reading) {
    if (IndexOf(variable) == kMaskVariable) {
      const std::optional<Reading> mask = AsMask(reading);
      return mask && Bind(variable, *mask);
    }
    const bool takes_tensors = IndexOf(variable) < kFirstNumberVariable;
    return (std::holds_alternative<Scalar>(reading.arg) ||
            (takes_tensors && std::holds_alternative<ValueId>(reading.arg))) &&
           Bind(variable, reading);
  }

  bool Bind(ValueId variable, const Reading& reading) {
    std::optional<Reading>& bound = site_.variables[IndexOf(variable)];
    if (bound) return AreEqual(*bound, reading);
    bound = reading;
    return true;
  }

  bool MatchArg(const Arg& pattern, const Reading& reading) {
    if (const auto* id = std::get_if<ValueId>(&pattern)) {
      if (IsVariable(*id)) return MatchVariable(*id, reading);
      const auto* operand = std::get_if<ValueId>(&reading.arg);
      const auto maker = operand == nullptr ? std::nullopt : Maker(*operand, reading.reader);
      return maker && MatchNode(MakerIn(from_, *id), *maker);
    }
    const auto* wanted = std::get_if<Scalar>(&pattern);
    const auto* number = std::get_if<Scalar>(&reading.arg);
    if (wanted == nullptr || number == nullptr) return pattern == reading.arg;
    return wanted->ToDouble() == number->ToDouble();
  }

  bool MatchNode(const Node& pattern, size_t position) {
    const Node& node = program_.nodes[position];
    const bool is_same = node.op == pattern.op || (IsProduct(node) && IsProduct(pattern));
    if (!is_same || !IsFloat(node.operand_dtype)) return false;
    const Site before = site_;
    for (const bool swapped : {false, true}) {
      if (swapped && !Commutes(node)) break;
      site_ = before;
      bool matches = true;
      for (size_t i = 0; i < node.args.size() && matches; ++i) {
        matches = MatchArg(pattern.args[i], {node.args[swapped && i < 2 ? 1 - i : i], position});
      }
      if (matches) return true;
    }
    return false;
  }

  const Program& program_;
  const Program& from_;
  Site site_;
};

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

// A copy, in `dtype`, that no later write reaches. A number stays as exact as arithmetic keeps it.
absl::StatusOr<ValueIds> Snapshot(const Arg& arg, DType dtype, const std::vector<ValueId>& names,
                                  ProgramBuilder& builder) {
  if (const auto* id = std::get_if<ValueId>(&arg)) {
    return builder.Apply("to", {names[IndexOf(*id)], dtype}, {{"copy", Scalar::Bool(true)}});
  }
  return builder.Apply("full", {Dims(), arg}, {{"dtype", ArithmeticDType(dtype)}});
}

struct Rewritten {
  Program program;
  size_t next_root = 0;  // The first node that may be rewritten still.
};

// The root stays, and its result is overwritten, so that every layout and alias is kept.
absl::StatusOr<Rewritten> RewriteAt(const Program& program, const Site& site) {
  ProgramBuilder builder;
  std::vector<ValueId> names(program.values.size());
  for (const Input& input : program.inputs) {
    ASSIGN_OR_RETURN(names[IndexOf(input.value)], builder.AddInput(input.spec));
  }
  const Program& to = *site.rewrite->to;
  std::vector<ValueId> names_in_side(to.values.size());
  const Node& root = program.nodes[site.root];
  size_t next_root = 0;
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    for (size_t v = 0; v < site.variables.size(); ++v) {
      const std::optional<Reading>& reading = site.variables[v];
      if (!reading || reading->reader != i) continue;
      const DType dtype = v == kMaskVariable ? DType::kBool : root.operand_dtype;
      ASSIGN_OR_RETURN(const ValueIds copy, Snapshot(reading->arg, dtype, names, builder));
      names_in_side[v] = copy[0];
    }
    RETURN_IF_ERROR(AddRenamed(program.nodes[i], names, builder));
    if (i != site.root) continue;
    next_root = builder.program().nodes.size();
    for (const Node& node : to.nodes) {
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
      const std::optional<Site> site = Matcher(program, rewrite, root).Match();
      if (!site) continue;
      const absl::StatusOr<Rewritten> next = RewriteAt(program, *site);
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
  if (IsVariable(from.outputs[0])) return Invalid("the left side of a rewrite needs an op");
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
