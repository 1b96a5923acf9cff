// What "correct" means for a target.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/reference/accuracy.h"

namespace stridewise {

struct Profile {
  std::string name;
  std::string description;  // One line for a person.
  Accuracy accuracy;
  // Whether every result has the layout that the program gives it. If not, layouts are judged only
  // where PyTorch specifies them.
  bool has_all_layouts = false;
};

// "strict", for our own devices.
const Profile& StrictProfile();
// "default", for results from elsewhere: it admits what mainstream frameworks do by design.
const Profile& DefaultProfile();

absl::Span<const Profile> BuiltInProfiles();

// An unknown name is INVALID_ARGUMENT, with the known names in the message.
absl::StatusOr<Profile> ProfileNamed(absl::string_view name);

}  // namespace stridewise
