#include "core/fuzz/templates/user_template.h"

#include <optional>

#include "core/fuzz/templates/conflict.h"
#include "core/fuzz/templates/explorer.h"
#include "core/fuzz/templates/shrink.h"
#include "core/fuzz/templates/values.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

using templates::Choices;
using templates::Explorer;
using templates::Instance;
using templates::Script;

// In steps of a solver, of which there are some tens of millions in a second.
constexpr int64_t kProofreadingEffort = 10'000'000;
constexpr int64_t kQuickEffort = 1'500'000;
constexpr int64_t kPatientEffort = 15'000'000;

constexpr int kQuickAttempts = 256;
constexpr int kPatientAttempts = 4'000;
constexpr int kGuidedAttempts = 8;

// A template with no choice but its values is refused as `run` would refuse it.
absl::Status CheckIfPlain(const Script& script) {
  const templates::Sketch sketch(script, {});
  if (!sketch.decisions().empty() || !sketch.dims().empty()) return absl::OkStatus();
  const absl::Status status = BuildInstance(script, {}, [] { return 0; }).status();
  return absl::IsFailedPrecondition(status) ? absl::OkStatus() : status;
}

// The choices of some instance, or why there is none.
absl::StatusOr<Choices> FindWitness(const Script& script, const StopToken& stop) {
  Random random(0);
  RETURN_IF_ERROR(Explorer(script, random, kProofreadingEffort).Proofread(stop));
  Explorer quick(script, random, kQuickEffort);
  std::optional<Instance> instance = quick.Find(kQuickAttempts);
  RETURN_IF_ERROR(quick.mistake());
  if (instance) return std::move(instance->choices);

  RETURN_IF_ERROR(CheckIfPlain(script));
  RETURN_IF_ERROR(stop.Check());
  templates::Survey survey = SurveyTemplate(script);
  RETURN_IF_ERROR(survey.mistake);
  Explorer patient(script, random, kPatientEffort);
  if (survey.outcome == templates::Outcome::kFound) instance = patient.Build(survey.solution);
  if (!instance && survey.outcome != templates::Outcome::kRefuted) {
    instance = patient.Find(kPatientAttempts);
  }
  RETURN_IF_ERROR(patient.mistake());
  if (instance) return std::move(instance->choices);

  if (patient.refusal().ok()) return ExplainConflict(script, std::move(survey), stop);
  return Invalid(script.parse_options.file_name,
                 ": no valid program was found within the search limit; every one that was tried "
                 "was refused, the last because\n",
                 patient.refusal().message());
}

}  // namespace

struct UserTemplate::State {
  std::unique_ptr<const Script> script;
  Choices witness;  // Of an instance that is known to be valid.

  absl::StatusOr<Instance> Draw(const ProgramKey& key) const {
    const uint64_t bits = RandomBits(RandomBits(key.seed, kGeneratorVersion), key.index);
    ASSIGN_OR_RETURN(Instance instance, DrawWithoutValues(Random(bits)));
    RETURN_IF_ERROR(templates::DrawInputs(instance.program, RandomBits(~bits, 0), key.input_set));
    return instance;
  }

  // Where chance finds no instance, it is given more and more of the witness.
  absl::StatusOr<Instance> DrawWithoutValues(Random random) const {
    for (const int percent : {0, 50, 80, 100}) {
      Choices fixed = witness;
      std::erase_if(fixed, [&](const auto&) { return !random.Percent(percent); });
      std::optional<Instance> instance =
          Explorer(*script, random, kQuickEffort)
              .Find(percent == 0 ? kQuickAttempts : kGuidedAttempts, fixed);
      if (instance) return *std::move(instance);
    }
    return BuildInstance(*script, witness, [] { return 0; });
  }
};

absl::StatusOr<UserTemplate> UserTemplate::Parse(absl::string_view text,
                                                 const ParseOptions& parse_options,
                                                 const GeneratorOptions& options) {
  auto state = std::make_shared<State>();
  ASSIGN_OR_RETURN(state->script, templates::ReadScript(text, parse_options.file_name, options));
  ASSIGN_OR_RETURN(state->witness, FindWitness(*state->script, *parse_options.stop));
  return UserTemplate(std::move(state));
}

absl::StatusOr<Program> UserTemplate::Generate(const ProgramKey& key) const {
  ASSIGN_OR_RETURN(Instance instance, state_->Draw(key));
  return std::move(instance.program);
}

absl::StatusOr<Program> UserTemplate::Shrink(const ProgramKey& key,
                                             FirstFailing first_failing) const {
  ASSIGN_OR_RETURN(Instance failing, state_->Draw(key));
  return ShrinkInstance(*state_->script, std::move(failing), first_failing);
}

}  // namespace stridewise
