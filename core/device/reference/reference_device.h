// The device that interprets a program one op at a time, on one thread.
#pragma once

#include <memory>

#include "core/device/device.h"

namespace stridewise {

std::unique_ptr<Device> MakeReferenceDevice();

}  // namespace stridewise
