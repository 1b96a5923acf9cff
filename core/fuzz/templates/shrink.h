// Makes a failing instance smaller without leaving its template.
#pragma once

#include "absl/status/statusor.h"
#include "core/fuzz/probe.h"
#include "core/fuzz/templates/instance.h"
#include "core/fuzz/templates/script.h"

namespace stridewise::templates {

// Seeks fewer elements, then earlier alternatives, smaller dims and plainer layouts, until no one
// step still fails. The program of `failing` has its contents, and candidates inherit them.
absl::StatusOr<Program> ShrinkInstance(const Script& script, Instance failing,
                                       FirstFailing first_failing);

}  // namespace stridewise::templates
