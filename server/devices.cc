#include "server/devices.h"

#include "absl/strings/str_join.h"
#include "core/status/macros.h"

namespace stridewise {

std::vector<std::string> Devices::names() const {
  std::vector<std::string> names;
  names.reserve(factories_.size());
  for (const DeviceFactory& factory : factories_) names.push_back(factory.name);
  return names;
}

absl::StatusOr<const DeviceFactory*> Devices::Find(const std::string& name) const {
  if (name.empty() || name == "auto") return &factories_.front();
  for (const DeviceFactory& factory : factories_) {
    if (factory.name == name) return &factory;
  }
  const std::string choices = absl::StrCat("its devices are auto, ", absl::StrJoin(names(), ", "));
  if (name == "cuda" || name == "opencl") {
    return absl::FailedPreconditionError(
        absl::StrCat("this server has no ", name, " device; ", choices));
  }
  return Invalid("the server knows no device '", name, "'; ", choices);
}

absl::StatusOr<std::string> Devices::Resolve(const std::string& name) const {
  ASSIGN_OR_RETURN(const DeviceFactory* factory, Find(name));
  return factory->name;
}

absl::StatusOr<Device*> Devices::Get(const std::string& name) {
  ASSIGN_OR_RETURN(const DeviceFactory* factory, Find(name));
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Device>& device = made_[factory->name];
  if (device == nullptr) {
    ASSIGN_OR_RETURN(device, factory->make());
  }
  return device.get();
}

}  // namespace stridewise
