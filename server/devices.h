// A server's devices, by name.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/device/device.h"
#include "server/options.h"

namespace stridewise {

// Thread-safe.
class Devices {
 public:
  // There is at least one factory.
  explicit Devices(std::vector<DeviceFactory> factories) : factories_(std::move(factories)) {}

  std::vector<std::string> names() const;

  // The device's own name for `name`, which may be empty or "auto". A kind of device that this
  // server lacks is FAILED_PRECONDITION, and any other name INVALID_ARGUMENT.
  absl::StatusOr<std::string> Resolve(const std::string& name) const;

  // Resolves `name`, and makes the device if this is its first use.
  absl::StatusOr<Device*> Get(const std::string& name);

 private:
  absl::StatusOr<const DeviceFactory*> Find(const std::string& name) const;

  const std::vector<DeviceFactory> factories_;
  std::mutex mutex_;  // Guards `made_`.
  std::map<std::string, std::unique_ptr<Device>> made_;
};

}  // namespace stridewise
