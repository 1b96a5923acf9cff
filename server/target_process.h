// The child process in which a server puts one of its devices to the test.
#pragma once

#include <optional>
#include <vector>

#include "server/options.h"

namespace stridewise {

// A program that holds a server starts its main with
//
//   if (const std::optional<int> code = RunIfTargetProcess(argc, argv)) return *code;
//
// If a server started this process, answers its trials until it hangs up, and returns the exit
// status. Otherwise returns nullopt at once.
std::optional<int> RunIfTargetProcess(int argc, const char* const* argv,
                                      const std::vector<DeviceFactory>& devices = BuiltInDevices());

}  // namespace stridewise
