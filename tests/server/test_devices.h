// Devices that misbehave on purpose.
#pragma once

#include <atomic>
#include <vector>

#include "server/options.h"

namespace stridewise {

// The built-in devices, and variants of "reference" that go wrong in a program that has a `neg`:
//   "wrong"    computes abs instead;
//   "crashing" aborts;
//   "overrun"  writes one byte past the end of the first output's buffer;
//   "hanging"  never returns;
//   "patient"  waits until it is told to stop.
// "broken" cannot be made.
std::vector<DeviceFactory> TestDevices();

// How many runs on "patient" in this process are waiting now.
std::atomic<int>& PatientRuns();

}  // namespace stridewise
