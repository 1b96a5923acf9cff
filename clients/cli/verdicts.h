// Targets and judgements, as `check`, `judge` and `fuzz` all deal with them.
#pragma once

#include <memory>
#include <string>

#include "clients/cli/command.h"
#include "clients/cli/json_line.h"

namespace stridewise::cli {

// Describes the server, once it is seen to have the flags' `--target` and `--profile`.
absl::StatusOr<v1::DescribeResponse> DescribeForTarget(const Context& context);

v1::Target TargetOf(const Flags& flags);

// Judges program files on the flags' target, over one stream for as long as that lasts.
class FileChecker {
 public:
  explicit FileChecker(const Context& context) : context_(context) {}

  absl::StatusOr<v1::Judgement> Check(const std::string& file);

 private:
  const Context& context_;
  std::unique_ptr<Checker> checker_;
};

// Whether the verdict shows a bug.
bool IsFailure(const v1::Judgement& judgement);

// Adds "verdict", and what else the judgement tells, to the open object.
void AddJudgement(const v1::Judgement& judgement, JsonLine& line);
// Adds "tight_share" and its parts.
void AddTightness(const v1::Tightness& tightness, JsonLine& line);

// "wrong_result: " and the reason.
std::string JudgementText(const v1::Judgement& judgement);
// "97.0% of elements tightly bounded".
std::string TightnessText(const v1::Tightness& tightness);

}  // namespace stridewise::cli
