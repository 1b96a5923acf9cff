// The format of a profile's file.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/fuzz/profile/profile.h"

namespace stridewise {

// `base` gives the profile that the file changes, by its name.
absl::StatusOr<Profile> ReadProfile(
    absl::string_view text, absl::string_view file_name,
    absl::FunctionRef<absl::StatusOr<Profile>(const std::string&)> base);

}  // namespace stridewise
