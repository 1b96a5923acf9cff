// Builds a kernel's body, merging equal instructions.
#pragma once

#include <initializer_list>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/kernel/kernel.h"

namespace stridewise {

class KernelBuilder {
 public:
  explicit KernelBuilder(std::vector<Axis> axes = {}) : kernel_{std::move(axes), {}} {}

  const Kernel& kernel() const { return kernel_; }

  int AddAxis(Axis axis);
  // Returns the instruction's number, which is an earlier one's if they are equal.
  int Add(Instruction instruction);
  // For the primitives whose dtype follows from their operands.
  int Apply(Primitive primitive, std::initializer_list<int> operands);
  // Adds a kReduce or kScan, and returns its elements.
  Tuple<int> Fold(Opcode opcode, Reducer reducer, const Tuple<int>& operands, const AxisList& axes);
  Tuple<int> Merge(Reducer reducer, const Tuple<int>& a, const Tuple<int>& b);

  // The kernel with all the stores, and only what they need.
  Kernel Finish() const { return Extract(kernel_, FindAll(kernel_, Opcode::kStore)); }

 private:
  Kernel kernel_;
  std::unordered_map<std::string, int> known_;
};

}  // namespace stridewise
