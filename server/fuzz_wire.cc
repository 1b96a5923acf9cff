#include "server/fuzz_wire.h"

#include <algorithm>
#include <cmath>

#include "core/program/text/print.h"
#include "core/status/macros.h"
#include "proto/wire/text.h"
#include "server/context.h"
#include "server/program_wire.h"

namespace stridewise {
namespace {

// Each enum on the wire has the core's values, in their order, after its UNSPECIFIED.
static_assert(v1::Outcome_MAX == static_cast<int>(Outcome::kUnsupported) + 1);
static_assert(v1::Verdict_MAX == static_cast<int>(Verdict::kUnsupported) + 1);

absl::StatusOr<GeneratorOptions> DecodeGeneratorOptions(const v1::GeneratorOptions& message) {
  GeneratorOptions options;
  options.ops.assign(message.ops().begin(), message.ops().end());
  for (const std::string& name : message.dtypes()) {
    ASSIGN_OR_RETURN(options.dtypes.emplace_back(), wire::DecodeDType(name));
  }
  if (message.has_min_ops()) options.min_ops = message.min_ops();
  options.max_ops = std::max(options.max_ops, options.min_ops);
  if (message.has_max_ops()) options.max_ops = message.max_ops();
  if (message.has_max_rank()) options.max_rank = message.max_rank();
  if (message.has_max_elements()) options.max_elements = message.max_elements();
  RETURN_IF_ERROR(CheckOptions(options));
  return options;
}

v1::TightShare EncodeShare(const TightShare& share) {
  v1::TightShare message;
  message.set_share(share.value());
  message.set_programs(share.programs);
  return message;
}

v1::Tightness EncodeTightness(const Tightness& tightness) {
  v1::Tightness message;
  *message.mutable_overall() = EncodeShare(tightness.overall);
  for (const auto& [dtype, share] : tightness.by_dtype) {
    (*message.mutable_by_dtype())[dtype] = EncodeShare(share);
  }
  for (const auto& [family, share] : tightness.by_family) {
    (*message.mutable_by_family())[family] = EncodeShare(share);
  }
  return message;
}

v1::BadElement EncodeBadElement(const BadElement& element) {
  v1::BadElement message;
  if (element.in_input_storage) {
    message.set_input(element.position);
  } else {
    message.set_output(element.position);
  }
  message.mutable_index()->Assign(element.index.begin(), element.index.end());
  message.set_actual(element.actual);
  message.set_accepted(element.accepted);
  return message;
}

}  // namespace

absl::StatusOr<std::optional<std::chrono::milliseconds>> DecodeSeconds(double seconds) {
  constexpr double kLongest = 1e9;  // Leaves room to add it to a clock's reading.
  if (std::isnan(seconds) || seconds < 0) return Invalid(seconds, " seconds is not a duration");
  if (seconds == 0) return std::nullopt;
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(std::min(seconds, kLongest)));
}

absl::StatusOr<Block> DecodeBlock(const v1::Block& message) {
  if (message.generator_version() != 0 && message.generator_version() != kGeneratorVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("the block is for generator version ", message.generator_version(),
                     ", but this server has version ", kGeneratorVersion));
  }
  if (message.begin() < 0 || message.end() < message.begin()) {
    return Invalid("programs ", message.begin(), " to ", message.end(), " are not a range");
  }
  Block block{.seed = message.seed(), .begin = message.begin(), .end = message.end()};
  ASSIGN_OR_RETURN(block.options, DecodeGeneratorOptions(message.options()));
  return block;
}

v1::Trials EncodeTrials(absl::Span<const Trial> trials, wire::Outbox& outbox) {
  v1::Trials message;
  for (const Trial& trial : trials) {
    v1::Trial& encoded = *message.add_trials();
    *encoded.mutable_program() = EncodeGraph(*trial.program);
    for (size_t i = 0; i < trial.inputs.size(); ++i) {
      const InputSpec& spec = trial.program->inputs[i].spec;
      *encoded.add_inputs() =
          outbox.Add(Tensor{spec.dtype, spec.layout, trial.inputs[i], spec.quantization});
    }
  }
  return message;
}

v1::Answer EncodeAnswer(const Answer& answer, wire::Outbox& outbox) {
  v1::Answer message;
  message.set_outcome(static_cast<v1::Outcome>(static_cast<int>(answer.outcome) + 1));
  message.set_message(wire::ToUtf8(answer.message));
  message.set_has_layouts(answer.has_layouts);
  for (const BufferPtr& input : answer.inputs) message.add_input_storages(outbox.Add(input));
  for (const Tensor& output : answer.outputs) *message.add_outputs() = outbox.Add(output);
  return message;
}

absl::StatusOr<Answer> DecodeAnswer(const v1::Answer& message, const wire::Inbox& inbox) {
  const int outcome = message.outcome();
  if (!v1::Outcome_IsValid(outcome)) return Invalid("unknown outcome ", outcome);
  Answer answer{.outcome = static_cast<Outcome>(std::max(outcome - 1, 0)),
                .message = message.message(),
                .has_layouts = message.has_layouts()};
  for (int i = 0; i < message.outputs_size(); ++i) {
    absl::StatusOr<Tensor> output = inbox.Decode(message.outputs(i));
    RETURN_IF_ERROR(At(absl::StrCat("output ", i), output.status()));
    answer.outputs.push_back(*std::move(output));
  }
  for (const int64_t storage : message.input_storages()) {
    ASSIGN_OR_RETURN(answer.inputs.emplace_back(), inbox.Storage(storage));
  }
  return answer;
}

absl::StatusOr<Answer> DecodeTargetAnswer(const v1::Answer& message, const wire::Inbox& inbox) {
  absl::StatusOr<Answer> answer = DecodeAnswer(message, inbox);
  if (!absl::IsInvalidArgument(answer.status())) return answer;
  return Answer{.outcome = Outcome::kError,
                .message = absl::StrCat("a malformed answer: ", answer.status().message())};
}

v1::Judgement EncodeJudgement(const Judgement& judgement) {
  v1::Judgement message;
  message.set_verdict(static_cast<v1::Verdict>(static_cast<int>(judgement.verdict) + 1));
  message.set_message(wire::ToUtf8(judgement.message));
  if (judgement.first_bad) *message.mutable_first_bad() = EncodeBadElement(*judgement.first_bad);
  message.set_bad_elements(judgement.bad_elements);
  *message.mutable_tightness() = EncodeTightness(judgement.tightness);
  return message;
}

v1::Finding EncodeFinding(const Finding& finding) {
  v1::Finding message;
  message.set_id(finding.id);
  message.set_signature(wire::ToUtf8(finding.signature));
  message.set_index(finding.index);
  message.set_program(PrintProgram(finding.program));
  *message.mutable_judgement() = EncodeJudgement(finding.judgement);
  return message;
}

v1::CampaignSummary EncodeCampaignSummary(const CampaignSummary& summary) {
  v1::CampaignSummary message;
  message.set_programs(summary.programs);
  message.set_unsupported(summary.unsupported);
  message.set_failures(summary.failures);
  message.set_findings(summary.findings);
  *message.mutable_tightness() = EncodeTightness(summary.tightness);
  message.set_seconds(summary.seconds);
  return message;
}

}  // namespace stridewise
