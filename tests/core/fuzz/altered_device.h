// The reference device with the results of some ops changed: wrongly, to show that the oracle is
// sharp, or in ways that are correct too, to show that it is sound.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/device/device.h"
#include "core/reference/task.h"

namespace stridewise {

struct Alteration {
  const char* name;
  // The ops to fuzz with; it changes the first.
  std::vector<std::string> ops;
  // Sees each finished task of that op, and may overwrite its results.
  void (*apply)(reference::Task& task);
  DType dtype = DType::kF32;  // The dtype to fuzz with.
};

std::vector<Alteration> PlantedFaults();
std::vector<Alteration> CorrectVariants();

// Makes tanh on f32 err by up to this many ulps, differently for each element.
inline constexpr double kRoughTanhUlps = 1e6;
Alteration RoughTanh();

std::unique_ptr<Device> MakeAlteredDevice(Alteration alteration);

}  // namespace stridewise
