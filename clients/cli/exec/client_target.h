// Lets a Target on this side answer the trials that a server sends.
#pragma once

#include <memory>

#include "clients/cpp/client.h"
#include "core/fuzz/target.h"

namespace stridewise::cli {

// Empty if `target` is null. `stop` must outlive the result.
ClientTarget AsClientTarget(std::shared_ptr<Target> target, const StopToken& stop);

}  // namespace stridewise::cli
