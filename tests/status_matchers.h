// GoogleMock matchers and macros for absl::Status and absl::StatusOr.
#pragma once

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/status/macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace stridewise {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER(IsOk, "") {
  *result_listener << StatusOf(arg).ToString();
  return StatusOf(arg).ok();
}

MATCHER_P2(StatusIs, code, message, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status.ToString();
  return status.code() == code && testing::Value(std::string(status.message()), message);
}

}  // namespace stridewise

#define ASSERT_OK_AND_ASSIGN(target, expression) \
  ASSERT_OK_AND_ASSIGN_VIA(STRIDEWISE_JOIN(result_, __LINE__), target, expression)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                                \
  ASSERT_TRUE(result.ok()) << result.status().ToString();    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
