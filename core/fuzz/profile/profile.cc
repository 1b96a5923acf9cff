#include "core/fuzz/profile/profile.h"

#include <array>

#include "absl/strings/str_join.h"
#include "core/status/macros.h"

namespace stridewise {
namespace {

Profile MakeStrictProfile() {
  return {"strict",
          "IEEE arithmetic, every op rounded to its dtype, functions within 4 ulp",
          {.transcendental = {.ulps = 4}, .sum_depth = 600, .sum_block = 4096},
          /*has_all_layouts=*/true};
}

Profile MakeDefaultProfile() {
  // Fast polynomials for these are accurate near their limits, not near zero.
  constexpr FunctionError kSaturating{.ulps = 8, .absolute = 2};
  return {"default",
          "what mainstream frameworks do by design: wider intermediates, approximate functions",
          {.may_skip_rounding = true,
           .may_round_steps = true,
           .narrow_ops = {MovementOp::kScatterAdd, MovementOp::kIndexAdd, ReductionOp::kProd},
           .may_flush_subnormals = true,
           .ignores_zero_sign = true,
           .may_break_ties_freely = true,
           .division_ulps = 2,
           .transcendental = {.ulps = 8},
           .exceptions = {{ElementwiseOp::kSigmoid, kSaturating},
                          {ElementwiseOp::kErf, kSaturating},
                          {ElementwiseOp::kElu, kSaturating}}}};
}

const std::array<Profile, 2>& Profiles() {
  static const auto* const kProfiles = new std::array{MakeStrictProfile(), MakeDefaultProfile()};
  return *kProfiles;
}

}  // namespace

const Profile& StrictProfile() { return Profiles()[0]; }
const Profile& DefaultProfile() { return Profiles()[1]; }
absl::Span<const Profile> BuiltInProfiles() { return Profiles(); }

absl::StatusOr<Profile> ProfileNamed(absl::string_view name) {
  for (const Profile& profile : Profiles()) {
    if (profile.name == name) return profile;
  }
  const auto append_name = [](std::string* out, const Profile& profile) { *out += profile.name; };
  return Invalid("unknown profile '", name, "'; the profiles are ",
                 absl::StrJoin(Profiles(), ", ", append_name));
}

}  // namespace stridewise
