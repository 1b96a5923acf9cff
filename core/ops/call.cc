#include "core/ops/call.h"

#include "core/ops/op.h"

namespace stridewise {

const Arg& Call::operator[](absl::string_view name) const {
  static const Arg kNone;
  for (size_t i = 0; i < op->params.size(); ++i) {
    // Rules look arguments up all the time, mostly by the very literal that named the parameter.
    const absl::string_view own = op->params[i].name;
    if (own.size() != name.size()) continue;
    if (own.data() == name.data() || (own[0] == name[0] && own == name)) return args[i];
  }
  return kNone;
}

bool Call::Has(absl::string_view name) const {
  return !std::holds_alternative<std::monostate>((*this)[name]);
}

bool Call::IsTensor(absl::string_view name) const {
  return std::holds_alternative<ValueId>((*this)[name]);
}

ValueId Call::Operand(absl::string_view name) const { return std::get<ValueId>((*this)[name]); }

const ValueIds& Call::Operands(absl::string_view name) const {
  return std::get<ValueIds>((*this)[name]);
}

Scalar Call::Number(absl::string_view name) const { return std::get<Scalar>((*this)[name]); }

int64_t Call::Int(absl::string_view name) const { return Number(name).ToInt(); }

const std::string& Call::Word(absl::string_view name) const {
  return std::get<std::string>((*this)[name]);
}

Dims Call::Ints(absl::string_view name) const {
  const Arg& arg = (*this)[name];
  if (const auto* list = std::get_if<Dims>(&arg)) return *list;
  if (const auto* number = std::get_if<Scalar>(&arg)) return {number->ToInt()};
  return {};
}

bool Call::Flag(absl::string_view name) const {
  const auto* number = std::get_if<Scalar>(&(*this)[name]);
  return number != nullptr && number->ToBool();
}

ValueIds Call::AllOperands() const {
  ValueIds operands;
  for (const Arg& arg : args) {
    if (const auto* id = std::get_if<ValueId>(&arg)) operands.push_back(*id);
    if (const auto* ids = std::get_if<ValueIds>(&arg)) {
      operands.insert(operands.end(), ids->begin(), ids->end());
    }
  }
  return operands;
}

}  // namespace stridewise
