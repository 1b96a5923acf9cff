// Devices that misbehave on purpose.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "server/options.h"

namespace stridewise {

// The built-in devices, and variants of "reference" that go wrong in a program that has a `neg`:
//   "wrong"    computes abs instead;
//   "crashing" aborts;
//   "overrun"  writes one byte past the end of the first output's buffer;
//   "hanging"  never returns;
//   "patient"  waits until it is told to stop.
// "broken" cannot be made, and "refusing" compiles nothing, with kRefusal as its reason.
// "planted" has three faults: in `tanh`, in `add` on i8, and in `argmax` among ties.
std::vector<DeviceFactory> TestDevices();

// Holds what would break a page, a code block or an XML file.
inline constexpr const char* kRefusal = "out of ``` <script>registers</script> & \"]]>\x1b\xff";

// The reference with these faults of tests/faults.
DeviceFactory PlantedDevice(std::string name, const std::vector<absl::string_view>& faults);

// How many runs on "patient" in this process are waiting now.
std::atomic<int>& PatientRuns();

}  // namespace stridewise
