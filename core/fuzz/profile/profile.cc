#include "core/fuzz/profile/profile.h"

#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_join.h"
#include "core/fuzz/profile/read.h"
#include "core/program/text/source.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

struct ProfileFile {
  absl::string_view name;
  absl::string_view text;
};

// The first two are "strict" and "default".
constexpr ProfileFile kProfileFiles[] = {
#include "profile_files.inc"
};

absl::Status UnknownProfile(absl::string_view name) {
  const auto append = [](std::string* out, const ProfileFile& file) {
    absl::StrAppend(out, file.name);
  };
  return Invalid("unknown profile ", text::Quote(name), "; the profiles are ",
                 absl::StrJoin(kProfileFiles, ", ", append));
}

absl::StatusOr<Profile> ReadBuiltIn(const std::string& name) {
  if (name == "none") return Profile();
  for (const ProfileFile& file : kProfileFiles) {
    if (file.name == name) return ReadProfile(file.text, file.name, ReadBuiltIn);
  }
  return UnknownProfile(name);
}

std::vector<Profile> ReadBuiltIns() {
  std::vector<Profile> profiles;
  for (const ProfileFile& file : kProfileFiles) {
    absl::StatusOr<Profile> profile = ReadBuiltIn(std::string(file.name));
    if (!profile.ok()) {  // A fault in the build, which any test shows.
      (void)std::fprintf(stderr, "%s\n", profile.status().ToString().c_str());
      std::abort();
    }
    profiles.push_back(*std::move(profile));
  }
  return profiles;
}

}  // namespace

absl::Span<const Profile> BuiltInProfiles() {
  static const auto* const kProfiles = new std::vector<Profile>(ReadBuiltIns());
  return *kProfiles;
}

const Profile& StrictProfile() { return BuiltInProfiles()[0]; }
const Profile& DefaultProfile() { return BuiltInProfiles()[1]; }

absl::StatusOr<Profile> ProfileNamed(absl::string_view name) {
  for (const Profile& profile : BuiltInProfiles()) {
    if (profile.name == name) return profile;
  }
  return UnknownProfile(name);
}

absl::StatusOr<Profile> ParseProfile(absl::string_view toml, absl::string_view file_name) {
  return ReadProfile(toml, file_name, ReadBuiltIn);
}

}  // namespace stridewise
