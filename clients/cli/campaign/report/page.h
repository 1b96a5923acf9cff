// A campaign as one HTML page, which loads nothing and runs no script.
#pragma once

#include <string>

#include "clients/cli/campaign/results.h"
#include "stridewise/v1/service.pb.h"

namespace stridewise::cli {

// `server` gives the order of the coverage table.
std::string HtmlReport(const Results& results, const v1::DescribeResponse& server);

}  // namespace stridewise::cli
