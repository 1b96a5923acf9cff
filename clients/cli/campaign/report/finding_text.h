// What is said of one finding, in its report.md and in the campaign's reports.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "stridewise/v1/folder.pb.h"

namespace stridewise::cli {

// In a finding's folder.
inline constexpr const char* kProgramFile = "program.sw";
inline constexpr const char* kOriginalFile = "original.sw";
inline constexpr const char* kProfileFile = "profile.toml";
inline constexpr const char* kTemplateFile = "template.sw";
std::string CompanionFile(int position);
std::string VariantFile(const std::string& id);

// Labels and their values.
using Facts = std::vector<std::pair<std::string, std::string>>;

// Where the first wrong element is, and what it should have been. Empty if there is none.
Facts BadElementFacts(const v1::Judgement& judgement);
// How often it reproduces and was met, its note, its cause and its variants, as far as those are
// known.
Facts FrequencyFacts(const v1::FindingRecord& record);
// A line each, with the values aligned.
std::string FactsText(const Facts& facts);

// For a shell in which the finding's folder is `dir`, which is empty for the current one.
std::string ReplayCommand(const v1::FindingRecord& record, const std::string& dir);

std::string MarkdownReport(const v1::FindingRecord& record);

}  // namespace stridewise::cli
