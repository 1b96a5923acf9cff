#include "core/program/text/functions.h"

#include <array>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/ops/spelling.h"
#include "core/program/text/builtins.h"
#include "core/program/text/input_call.h"
#include "core/program/text/methods.h"
#include "core/program/text/size_calls.h"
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

// Every program has these beside the ops. The evaluator itself makes the calls of the last two.
constexpr std::array kDeclarations = {"input", "dim", "one_of", "require"};

// x.to(other) means other's dtype. A device means nothing: the request chooses that.
absl::StatusOr<Object> CallTo(Tracer& tracer, Arguments arguments) {
  std::vector<Object>& given = arguments.positional;
  if (given.size() > 1 && As<absl::string_view>(given[1]) != nullptr) {
    const absl::string_view device = std::get<absl::string_view>(given[1]);
    if (DTypeNamed(device)) return Invalid("to: write the dtype ", device, " without quotes");
    given.erase(given.begin() + 1);
  }
  if (given.size() > 1 && As<ValueId>(given[1]) != nullptr) {
    given[1] = tracer.DTypeOf(std::get<ValueId>(given[1]));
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
  if (scope == Scope::kGlobal && absl::c_linear_search(kDeclarations, name)) return true;
  if (scope == Scope::kMethod && DTypeNicknamed(name)) return true;
  return IsOpName(name) || IsMethodName(name);
}

std::vector<std::string> FunctionNames(Scope scope) {
  std::vector<std::string> names = scope == Scope::kMath ? std::vector<std::string>() : OpNames();
  for (const Builtin& builtin : Builtins(scope)) names.emplace_back(builtin.name);
  if (scope == Scope::kGlobal)
    names.insert(names.end(), kDeclarations.begin(), kDeclarations.end());
  if (scope == Scope::kMethod) {
    for (const absl::string_view method : MethodNames()) names.emplace_back(method);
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
  if (name == "dim" && function.scope == Scope::kGlobal &&
      (arguments.positional.empty() || !StartsWithTensor(arguments))) {
    return DeclareSize(tracer, arguments);
  }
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
  if (name == "split") return CallSplit(tracer, std::move(arguments));
  if (IsMethodName(name)) return CallMethod(tracer, name, std::move(arguments));
  return tracer.CallOp(name, arguments);
}

}  // namespace stridewise::text
