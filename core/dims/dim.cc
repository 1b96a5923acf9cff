#include "core/dims/dim.h"

namespace stridewise {

std::string ToString(Dim dim) {
  return dim.is_constant() ? std::to_string(dim.constant()) : "d" + std::to_string(dim.variable());
}

std::string ToString(const Shape& shape) {
  std::string text = "[";
  for (const Dim dim : shape) text += (text.size() > 1 ? ", " : "") + ToString(dim);
  return text + "]";
}

}  // namespace stridewise
