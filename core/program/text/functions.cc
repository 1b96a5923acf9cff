#include "core/program/text/functions.h"

#include <array>
#include <cmath>
#include <utility>

#include "core/ops/spelling.h"
#include "core/program/text/builtins.h"
#include "core/program/text/indexing.h"
#include "core/program/text/input_call.h"
#include "core/status/macros.h"

namespace stridewise::text {
namespace {

constexpr auto kNicknames = std::to_array<std::pair<absl::string_view, DType>>({
    {"bool", DType::kBool},
    {"byte", DType::kU8},
    {"char", DType::kI8},
    {"short", DType::kI16},
    {"int", DType::kI32},
    {"long", DType::kI64},
    {"half", DType::kF16},
    {"bfloat16", DType::kBF16},
    {"float", DType::kF32},
    {"double", DType::kF64},
});

// A call of a tensor's method that is not an op.
struct MethodCall {
  Tracer& tracer;
  ValueId self;
  Value value;
  Object argument;  // None if there is none.
};

absl::StatusOr<Object> OneOrAll(const MethodCall& call, const Dims& dims) {
  if (As<None>(call.argument) != nullptr) return call.tracer.MakeTuple(dims);
  const std::optional<int64_t> dim = AsIndex(call.argument);
  if (!dim) return Invalid("dim must be an integer, not ", Describe(call.argument));
  const int64_t rank = std::ssize(dims);
  if (*dim >= -rank && *dim < rank) return IntObject(dims[*dim < 0 ? *dim + rank : *dim]);
  return Invalid("dim ", *dim, " is out of range for shape ", ToString(call.value.layout.shape));
}

absl::StatusOr<Object> CastLike(const MethodCall& call) {
  const auto* other = As<ValueId>(call.argument);
  const std::optional<DType> dtype = other ? call.tracer[*other].dtype : AsDType(call.argument);
  if (!dtype) return Invalid("expected a dtype or a tensor, not ", Describe(call.argument));
  return call.tracer.Apply("to", {call.self, *dtype});
}

absl::StatusOr<Object> IfQuantized(const MethodCall& call, Object answer) {
  if (IsQuantized(call.value.dtype)) return answer;
  return Invalid("only a quantized tensor has a scale and a zero point, and this one is ",
                 Name(call.value.dtype));
}

struct Method {
  absl::string_view name;
  absl::string_view parameter;  // Empty if it takes no argument.
  absl::StatusOr<Object> (*call)(const MethodCall&);
};

using Returned = absl::StatusOr<Object>;

constexpr auto kMethods = std::to_array<Method>({
    {"size", "dim", [](const MethodCall& c) { return OneOrAll(c, c.value.layout.shape); }},
    {"stride", "dim", [](const MethodCall& c) { return OneOrAll(c, c.value.layout.strides); }},
    {"dim", "", [](const MethodCall& c) -> Returned { return IntObject(c.value.layout.rank()); }},
    {"numel", "",
     [](const MethodCall& c) -> Returned { return IntObject(ElementCount(c.value.layout.shape)); }},
    {"storage_offset", "",
     [](const MethodCall& c) -> Returned { return IntObject(c.value.layout.offset); }},
    {"element_size", "",
     [](const MethodCall& c) -> Returned { return IntObject(SizeOf(c.value.dtype)); }},
    {"is_contiguous", "",
     [](const MethodCall& c) -> Returned { return Number(IsContiguous(c.value.layout)); }},
    {"is_floating_point", "",
     [](const MethodCall& c) -> Returned { return Number(IsFloat(c.value.dtype)); }},
    {"q_scale", "",
     [](const MethodCall& c) { return IfQuantized(c, Number(c.value.quantization.scale)); }},
    {"q_zero_point", "",
     [](const MethodCall& c) {
       return IfQuantized(c, IntObject(c.value.quantization.zero_point));
     }},
    {"type", "dtype", CastLike},
    {"type_as", "other", CastLike},
    {"detach", "", [](const MethodCall& c) -> Returned { return NewView(c.tracer, c.self); }},
    {"cpu", "", [](const MethodCall& c) -> Returned { return c.self; }},
    {"cuda", "", [](const MethodCall& c) -> Returned { return c.self; }},
});

const Method* FindMethod(absl::string_view name) {
  for (const Method& method : kMethods) {
    if (method.name == name) return &method;
  }
  return nullptr;
}

// The tensor is the first positional argument.
absl::StatusOr<Object> CallMethod(Tracer& tracer, const Method& method, Arguments arguments) {
  std::vector<Object>& given = arguments.positional;
  if (given.empty() || As<ValueId>(given[0]) == nullptr) {
    if (method.name == "dim") return Invalid("dim: templates are not supported yet; give a size");
    return Invalid(method.name, ": the first argument must be a tensor");
  }
  for (const Keyword& keyword : arguments.keywords) {
    if (keyword.name != method.parameter) {
      return Invalid(method.name, ": there is no parameter ", Quote(keyword.name));
    }
    given.push_back(keyword.value);
  }
  if (given.size() > (method.parameter.empty() ? 1 : 2)) {
    return Invalid(method.name, ": too many arguments");
  }
  const ValueId self = std::get<ValueId>(given[0]);
  return method.call({tracer, self, tracer[self], given.size() == 2 ? given[1] : None()});
}

// x.to(other) means other's dtype. A device means nothing: the request chooses that.
absl::StatusOr<Object> CallTo(Tracer& tracer, Arguments arguments) {
  std::vector<Object>& given = arguments.positional;
  if (given.size() > 1 && As<absl::string_view>(given[1]) != nullptr) {
    const absl::string_view device = std::get<absl::string_view>(given[1]);
    if (DTypeNamed(device)) return Invalid("to: write the dtype ", device, " without quotes");
    given.erase(given.begin() + 1);
  }
  if (given.size() > 1 && As<ValueId>(given[1]) != nullptr) {
    given[1] = tracer[std::get<ValueId>(given[1])].dtype;
  }
  if (given.size() == 1 && As<ValueId>(given[0]) != nullptr && arguments.keywords.empty()) {
    return given[0];
  }
  return tracer.CallOp("to", arguments);
}

// x.where(condition, y) is where(condition, x, y); every other method takes its tensor first.
void AddSelf(const Function& method, Arguments& arguments) {
  std::vector<Object>& given = arguments.positional;
  if (method.name != "where") {
    given.insert(given.begin(), method.self);
  } else if (given.empty()) {
    arguments.keywords.push_back({"input", method.self});
  } else {
    given.insert(given.begin() + 1, method.self);
  }
}

bool StartsWithTensor(const Arguments& arguments) {
  if (arguments.positional.empty()) return !arguments.keywords.empty();
  return As<ValueId>(arguments.positional[0]) != nullptr;
}

}  // namespace

std::optional<DType> DTypeNicknamed(absl::string_view name) {
  for (const auto& [nickname, dtype] : kNicknames) {
    if (nickname == name) return dtype;
  }
  return std::nullopt;
}

bool HasFunction(Scope scope, absl::string_view name) {
  if (FindBuiltin(scope, name) != nullptr) return true;
  if (scope == Scope::kMath) return false;
  if (scope == Scope::kGlobal && name == "input") return true;
  if (scope == Scope::kMethod && DTypeNicknamed(name)) return true;
  return IsOpName(name) || FindMethod(name) != nullptr;
}

std::vector<std::string> FunctionNames(Scope scope) {
  std::vector<std::string> names = scope == Scope::kMath ? std::vector<std::string>() : OpNames();
  for (const Builtin& builtin : Builtins(scope)) names.emplace_back(builtin.name);
  if (scope == Scope::kGlobal) names.emplace_back("input");
  if (scope == Scope::kMethod) {
    for (const Method& method : kMethods) names.emplace_back(method.name);
    for (const auto& nickname : kNicknames) names.emplace_back(nickname.first);
  }
  return names;
}

absl::StatusOr<Object> CallFunction(Tracer& tracer, const Function& function, Arguments arguments) {
  const absl::string_view name = function.name;
  // `max` is Python's on numbers, and the op on tensors.
  const Builtin* builtin = FindBuiltin(function.scope, name);
  if (builtin != nullptr && !(builtin->is_also_op && StartsWithTensor(arguments))) {
    return CallBuiltin(tracer, *builtin, arguments);
  }
  if (name == "input") return DeclareInput(tracer, arguments, "");
  std::erase_if(arguments.keywords,
                [](const Keyword& keyword) { return keyword.name == "device"; });
  if (function.scope == Scope::kMethod) {
    AddSelf(function, arguments);
    if (const std::optional<DType> dtype = DTypeNicknamed(name)) {
      arguments.positional.emplace_back(*dtype);
      return tracer.CallOp("to", arguments);
    }
  }
  if (name == "to") return CallTo(tracer, std::move(arguments));
  if (const Method* method = FindMethod(name)) {
    return CallMethod(tracer, *method, std::move(arguments));
  }
  return tracer.CallOp(name, arguments);
}

}  // namespace stridewise::text
