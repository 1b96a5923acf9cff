// Whether any sizes satisfy a template, and if none do, which of its parts conflict.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "core/fuzz/templates/demands.h"
#include "core/fuzz/templates/script.h"
#include "core/fuzz/templates/search.h"
#include "core/status/stop.h"

namespace stridewise::templates {

struct Survey {
  Outcome outcome = Outcome::kUnknown;
  Choices solution;      // If one was found.
  Clauses clauses;       // All that were met.
  absl::Status mistake;  // The first that was met.
  // The first misfit at each place, and the farthest place that any sketch got to.
  std::map<text::Position, std::string> misfits;
  text::Position reach = 0;
  int64_t work = 0;  // In steps of a solver.
};

// Goes through all decisions, and all sizes for each, up to a limit on its work.
Survey SurveyTemplate(const Script& script, const Enforcement& enforcement = {});

// The refusal of a template of which `survey` found no solution. It lists clauses that conflict,
// none of which can be left out.
absl::Status ExplainConflict(const Script& script, Survey survey, const StopToken& stop);

}  // namespace stridewise::templates
