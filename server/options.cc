#include "server/options.h"

#include "core/device/cpu/cpu_device.h"
#include "core/device/reference/reference_device.h"

namespace stridewise {

const char* Version() { return STRIDEWISE_VERSION; }

std::vector<DeviceFactory> BuiltInDevices(int threads) {
  return {{"cpu", [threads] { return MakeCpuDevice({.threads = threads}); }},
          {"reference", MakeReferenceDevice}};
}

}  // namespace stridewise
