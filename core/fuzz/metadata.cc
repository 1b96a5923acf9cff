#include "core/fuzz/metadata.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "core/fuzz/generate/layouts.h"

namespace stridewise {
namespace {

using Complaint = std::optional<std::string>;

template <typename Value>
std::string Differs(size_t output, absl::string_view what, const Value& actual, const Value& due) {
  return absl::StrCat("output ", output, " has ", what, " ", actual, ", not ", due);
}

Complaint CheckTypes(const Program& program, const Answer& answer) {
  if (answer.outputs.size() != program.outputs.size()) {
    return absl::StrCat("the program has ", program.outputs.size(), " outputs, not ",
                        answer.outputs.size());
  }
  for (size_t i = 0; i < answer.outputs.size(); ++i) {
    const Tensor& actual = answer.outputs[i];
    const Value& due = program[program.outputs[i]];
    if (actual.dtype != due.dtype) return Differs(i, "dtype", Name(actual.dtype), Name(due.dtype));
    if (actual.quantization != due.quantization) {
      return Differs(i, "quantization", ToString(actual.quantization), ToString(due.quantization));
    }
    if (actual.layout.shape != due.layout.shape) {
      return Differs(i, "shape", ToString(actual.layout.shape), ToString(due.layout.shape));
    }
  }
  return std::nullopt;
}

Complaint CheckInputSizes(const Program& program, const Answer& answer) {
  if (answer.inputs.empty()) return std::nullopt;
  if (answer.inputs.size() != program.inputs.size()) {
    return absl::StrCat("the program has ", program.inputs.size(), " inputs, not ",
                        answer.inputs.size());
  }
  for (size_t i = 0; i < answer.inputs.size(); ++i) {
    const Input& input = program.inputs[i];
    const int64_t due = program.storage_bytes[program[input.value].storage];
    if (answer.inputs[i] == nullptr || answer.inputs[i]->size() < due) {
      return absl::StrCat("the storage of ", input.spec.name, " has less than ", due, " bytes");
    }
  }
  return std::nullopt;
}

// A stride means nothing along a dimension of one element.
Complaint CheckLayout(size_t output, const Layout& actual, const Layout& due) {
  for (int d = 0; d < due.rank(); ++d) {
    if (due.shape[d] > 1 && actual.strides[d] != due.strides[d]) {
      return Differs(output, "strides", ToString(actual.strides), ToString(due.strides));
    }
  }
  if (actual.offset != due.offset) return Differs(output, "offset", actual.offset, due.offset);
  return std::nullopt;
}

// An input or an output whose aliasing can be judged.
struct Placed {
  std::string name;
  int storage = 0;
  const Buffer* buffer = nullptr;
};

Complaint CheckAliasing(const Placed& output, const std::vector<Placed>& earlier) {
  for (const Placed& other : earlier) {
    const bool should = other.storage == output.storage;
    if (should == (other.buffer == output.buffer)) continue;
    return absl::StrCat(output.name, should ? " does not share" : " wrongly shares",
                        " its storage with ", other.name);
  }
  return std::nullopt;
}

Complaint CheckLayouts(const Program& program, const Answer& answer, const Profile& profile) {
  LayoutCertainty certainty;
  std::vector<Placed> placed;
  for (size_t i = 0; i < answer.inputs.size(); ++i) {
    const Input& input = program.inputs[i];
    placed.push_back({input.spec.name, program[input.value].storage, answer.inputs[i].get()});
  }
  for (size_t i = 0; i < answer.outputs.size(); ++i) {
    const Value& due = program[program.outputs[i]];
    if (ElementCount(due.layout.shape) == 0) continue;
    if (!profile.has_all_layouts && !certainty.IsCertain(program, program.outputs[i])) continue;
    const Tensor& actual = answer.outputs[i];
    const Placed output{absl::StrCat("output ", i), due.storage, actual.buffer.get()};
    if (Complaint complaint = CheckAliasing(output, placed)) return complaint;
    if (Complaint complaint = CheckLayout(i, actual.layout, due.layout)) return complaint;
    placed.push_back(output);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindWrongMetadata(const Program& program, const Answer& answer,
                                             const Profile& profile) {
  if (Complaint complaint = CheckTypes(program, answer)) return complaint;
  if (Complaint complaint = CheckInputSizes(program, answer)) return complaint;
  return answer.has_layouts ? CheckLayouts(program, answer, profile) : std::nullopt;
}

}  // namespace stridewise
