// One finding on the HTML page.
#pragma once

#include <string>

#include "clients/cli/campaign/finding_folder.h"

namespace stridewise::cli {

// A heading that opens to the minimized program beside the one that first failed.
std::string FindingCard(const StoredFinding& stored, bool is_open);

// An inline SVG of where the wrong elements lie. Empty for a map that is empty or malformed.
std::string WrongMapSvg(const v1::WrongMap& map);

}  // namespace stridewise::cli
