// The table of op x dtype x layout on the HTML page.
#pragma once

#include <string>

#include "stridewise/v1/folder.pb.h"
#include "stridewise/v1/service.pb.h"

namespace stridewise::cli {

// A key, and a table for each family of the server's ops. Ops and dtypes that have no cell within
// reach are left out.
std::string CoverageTables(const v1::Totals& totals, const v1::DescribeResponse& server);

}  // namespace stridewise::cli
