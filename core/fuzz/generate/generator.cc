#include "core/fuzz/generate/generator.h"

#include "core/fuzz/generate/growth.h"
#include "core/fuzz/generate/instantiate.h"
#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/random.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

constexpr int kMaxOps = 200;
constexpr int64_t kMaxTensorElements = int64_t{1} << 22U;
constexpr int kMaxTemplates = 200;

absl::Status CheckLimits(const GeneratorOptions& options) {
  if (options.min_ops < 1 || options.min_ops > options.max_ops || options.max_ops > kMaxOps) {
    return Invalid("the number of ops must be a range within 1 to ", kMaxOps, ", not ",
                   options.min_ops, " to ", options.max_ops);
  }
  if (options.max_rank < 0 || options.max_rank > kMaxRank) {
    return Invalid("the greatest rank must be 0 to ", kMaxRank, ", not ", options.max_rank);
  }
  if (options.max_elements < 1 || options.max_elements > kMaxTensorElements) {
    return Invalid("the most elements of a tensor must be 1 to ", kMaxTensorElements, ", not ",
                   options.max_elements);
  }
  return absl::OkStatus();
}

absl::StatusOr<Program> GenerateFrom(const GeneratorOptions& options, const OpMenu& menu,
                                     Random random) {
  for (int attempt = 0; attempt < kMaxTemplates; ++attempt) {
    const Palette palette = DrawPalette(options, menu, random);
    std::optional<Template> pattern = GrowTemplate(options, menu, palette, random);
    if (!pattern) continue;
    absl::StatusOr<Program> program = Instantiate(*pattern, palette, random);
    // Another draw mends an invalid program, but not a lack of memory.
    if (!absl::IsInvalidArgument(program.status())) return program;
  }
  return Invalid("no valid program was found with these ops, dtypes, ranks and sizes");
}

}  // namespace

class Menu {
 public:
  GeneratorOptions options;
  OpMenu ops;
};

absl::Status CheckOptions(const GeneratorOptions& options) {
  return Generator::Make(options).status();
}

absl::StatusOr<Generator> Generator::Make(GeneratorOptions options) {
  RETURN_IF_ERROR(CheckLimits(options));
  ASSIGN_OR_RETURN(OpMenu ops, OpMenu::Of(options.ops));
  return Generator(std::make_shared<const Menu>(Menu{std::move(options), std::move(ops)}));
}

absl::StatusOr<Program> Generator::Generate(const ProgramKey& key) const {
  const Random random(RandomBits(RandomBits(key.seed, kGeneratorVersion), key.index));
  return GenerateFrom(menu_->options, menu_->ops, random);
}

absl::StatusOr<Program> GenerateProgram(uint64_t seed, uint64_t index,
                                        const GeneratorOptions& options) {
  ASSIGN_OR_RETURN(const Generator generator, Generator::Make(options));
  return generator.Generate({seed, index});
}

}  // namespace stridewise
