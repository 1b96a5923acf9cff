// A campaign as JUnit XML, in the form that Jenkins and GitLab read.
#pragma once

#include <string>

#include "clients/cli/campaign/results.h"

namespace stridewise::cli {

// The campaign itself is a test, which is in error if it is unfinished. A new finding fails, a
// known one that is fixed passes, and any other known one is skipped.
std::string JUnitReport(const Results& results);

}  // namespace stridewise::cli
