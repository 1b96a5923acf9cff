#include "core/program/text/names.h"

#include <array>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/ops/spelling.h"
#include "core/program/text/functions.h"
#include "core/status/macros.h"

namespace stridewise::text {
namespace {

struct Module {
  Scope parent;
  absl::string_view name;
  Scope scope;
};

constexpr auto kModules = std::to_array<Module>({
    {Scope::kGlobal, "torch", Scope::kTorch},
    {Scope::kGlobal, "F", Scope::kTorch},
    {Scope::kGlobal, "nn", Scope::kTorch},
    {Scope::kGlobal, "math", Scope::kMath},
    {Scope::kTorch, "nn", Scope::kTorch},
    {Scope::kTorch, "functional", Scope::kTorch},
    {Scope::kTorch, "linalg", Scope::kTorch},
    {Scope::kTorch, "special", Scope::kTorch},
    {Scope::kTorch, "Tensor", Scope::kTorch},
    {Scope::kTorch, "ops", Scope::kAten},
    {Scope::kAten, "aten", Scope::kAten},
});

constexpr auto kConstants = std::to_array<std::pair<absl::string_view, double>>({
    {"inf", std::numeric_limits<double>::infinity()},
    {"nan", std::numeric_limits<double>::quiet_NaN()},
    {"pi", std::numbers::pi},
    {"e", std::numbers::e},
});

struct Refusal {
  absl::string_view names;  // Separated by spaces.
  absl::string_view reason;
};

constexpr auto kRefusals = std::to_array<Refusal>({
    {"qint32 quint4x2 quint2x4", "the quantized dtypes are qu8 and qi8"},
    {"quantize_per_channel quantize_per_tensor_dynamic",
     "a quantized tensor has one fixed scale and zero point; use quantize_per_tensor"},
    {"complex32 complex64 complex128 cfloat cdouble chalf c32 c64 c128 imag",
     "complex dtypes are not supported; keep the real and imaginary parts in two tensors"},
    {"names rename_ align_as", "named dimensions are not supported; refer to dimensions by number"},
    {"item tolist numpy", "a tensor's values are not known yet; keep computing with the tensor"},
    {"rand randn randint rand_like randn_like empty empty_like empty_strided tensor from_numpy",
     "declare a tensor with input(dtype, shape), and give it data= or let its values be drawn"},
    {"print", "return the tensors that you want to see"},
});

constexpr auto kTensorAttributes = std::to_array<absl::string_view>(
    {"T", "mT", "shape", "dtype", "ndim", "device", "is_quantized"});

absl::StatusOr<Object> TensorAttribute(Tracer& tracer, ValueId tensor, absl::string_view name) {
  const int rank = tracer.RankOf(tensor);
  if (name == "shape") return tracer.ShapeOf(tensor);
  if (name == "dtype") return tracer.DTypeOf(tensor);
  if (name == "ndim") return IntObject(rank);
  if (name == "is_quantized") return Number(IsQuantized(tracer.DTypeOf(tensor)));
  if (name == "device") return absl::string_view("cpu");
  if (name == "T" || (name == "mT" && rank == 0)) {
    Dims reversed(rank);
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    return tracer.Apply("permute", {tensor, reversed});
  }
  if (name == "mT") {
    if (rank == 1) {
      return tracer.Misfit(Invalid("mT: shape ", tracer.DescribeShape(tensor), " is not a matrix"));
    }
    return tracer.Apply("transpose", {tensor, Scalar::Int(-2), Scalar::Int(-1)});
  }
  if (HasFunction(Scope::kMethod, name)) return Function{name, Scope::kMethod, tensor};
  return UnknownName(Scope::kMethod, name, {kTensorAttributes.begin(), kTensorAttributes.end()});
}

absl::StatusOr<Object> Field(const Sequence& tuple, absl::string_view name) {
  const auto* field = absl::c_find(tuple.fields, name);
  if (field != tuple.fields.end()) return tuple.items[field - tuple.fields.begin()];
  return Invalid("this result is a tuple with no field ", Quote(name), "; take .",
                 absl::StrJoin(tuple.fields, " or ."));
}

std::optional<DType> DTypeIn(Scope scope, absl::string_view name) {
  if (scope != Scope::kGlobal && scope != Scope::kTorch) return std::nullopt;
  if (const std::optional<DType> dtype = DTypeNamed(name)) return dtype;
  return DTypeNicknamed(name);
}

}  // namespace

std::optional<Object> LookUp(Scope scope, absl::string_view name) {
  // First, so that a bare `float` or `int` is Python's.
  if (HasFunction(scope, name)) return Function{name, scope};
  if (const std::optional<DType> dtype = DTypeIn(scope, name)) return *dtype;
  for (const Module& module : kModules) {
    if (module.parent == scope && module.name == name) return module.scope;
  }
  // A bare `e` is far more often a variable that was never assigned.
  if (scope == Scope::kGlobal && name == "e") return std::nullopt;
  for (const auto& [constant, value] : kConstants) {
    if (constant == name) return Number(value);
  }
  return std::nullopt;
}

absl::Status UnknownName(Scope scope, absl::string_view name, std::vector<std::string> variables) {
  for (const Refusal& refusal : kRefusals) {
    for (const absl::string_view refused : absl::StrSplit(refusal.names, ' ')) {
      if (refused == name) return Invalid(name, ": ", refusal.reason);
    }
  }
  std::vector<std::string> known = std::move(variables);
  for (std::string& function : FunctionNames(scope)) known.push_back(std::move(function));
  if (scope == Scope::kGlobal || scope == Scope::kTorch) {
    for (const DTypeInfo& info : kDTypes) known.insert(known.end(), {info.name, info.torch_name});
    known.insert(known.end(), {"torch", "inf", "nan", "True", "False", "None"});
  }
  const std::string hint = SuggestName(name, known);
  if (scope == Scope::kGlobal) return Invalid("unknown name ", Quote(name), hint);
  if (scope == Scope::kMethod) return Invalid("a tensor has no method ", Quote(name), hint);
  return Invalid("unknown function ", Quote(name), hint);
}

absl::StatusOr<Object> GetAttribute(Tracer& tracer, const Object& object, absl::string_view name) {
  if (const auto* tensor = As<ValueId>(object)) return TensorAttribute(tracer, *tensor, name);
  if (const auto* scope = As<Scope>(object)) {
    if (std::optional<Object> found = LookUp(*scope, name)) return *std::move(found);
    return UnknownName(*scope, name);
  }
  // An overload's name, as in torch.ops.aten.add.Tensor. The arguments tell as much.
  const auto* function = As<Function>(object);
  if (function != nullptr && function->scope == Scope::kAten) return object;
  const Sequence* tuple = AsSequence(object);
  if (tuple != nullptr && !tuple->fields.empty()) return Field(*tuple, name);
  return Invalid(Describe(object), " has no attribute ", Quote(name));
}

}  // namespace stridewise::text
