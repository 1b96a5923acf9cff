#include "core/kernel/builder.h"

#include <utility>

namespace stridewise {

int KernelBuilder::AddAxis(Axis axis) {
  kernel_.axes.push_back(axis);
  return static_cast<int>(kernel_.axes.size()) - 1;
}

int KernelBuilder::Add(Instruction instruction) {
  if (instruction.opcode == Opcode::kApply && instruction.primitive == Primitive::kCopy) {
    return instruction.operands[0];
  }
  Fingerprint key;
  AddTo(key, instruction);
  const auto [entry, is_new] = known_.try_emplace(key.bytes(), kernel_.body.size());
  if (is_new) kernel_.body.push_back(std::move(instruction));
  return entry->second;
}

int KernelBuilder::Apply(Primitive primitive, std::initializer_list<int> operands) {
  const DType dtype =
      IsComparison(primitive) ? DType::kBool : kernel_.body[*std::rbegin(operands)].dtype;
  return Add(
      {.opcode = Opcode::kApply, .dtype = dtype, .operands = operands, .primitive = primitive});
}

Tuple<int> KernelBuilder::Fold(Opcode opcode, Reducer reducer, const Tuple<int>& operands,
                               const AxisList& axes) {
  if (axes.empty()) return operands;
  Tuple<int> elements = {Add({.opcode = opcode,
                              .dtype = kernel_.body[operands[0]].dtype,
                              .operands = {operands.begin(), operands.end()},
                              .reducer = reducer,
                              .axes = axes})};
  if (operands.size() > 1) {
    elements.push_back(Add({.opcode = Opcode::kPosition,
                            .dtype = kernel_.body[operands[1]].dtype,
                            .operands = {elements[0]}}));
  }
  return elements;
}

Tuple<int> KernelBuilder::Merge(Reducer reducer, const Tuple<int>& a, const Tuple<int>& b) {
  return Combine(reducer, a, b, [this](Primitive primitive, std::initializer_list<int> operands) {
    return Apply(primitive, operands);
  });
}

}  // namespace stridewise
