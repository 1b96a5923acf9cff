// What each version of NNAPI allows, written out apart from the profiles, to check those against.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace stridewise {

// A cell is a kind of call, such as "cat qu8 rank=3 inputs=2 dim=1 requantizing".
struct NnapiAudit {
  int64_t allowed = 0;                 // How many cells the version allows.
  std::vector<std::string> missing;    // Those of them that no program had.
  std::vector<std::string> forbidden;  // What programs had besides.
};

// Generates programs under the profile "nnapi-1.`minor_version`".
absl::StatusOr<NnapiAudit> AuditNnapi(int minor_version, uint64_t seed, int64_t programs);

}  // namespace stridewise
