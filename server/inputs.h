// The inputs that a request supplies.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "core/tensor/tensor.h"
#include "proto/wire/inbox.h"

namespace stridewise {}  // namespace stridewise
