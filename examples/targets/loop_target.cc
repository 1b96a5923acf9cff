// A target in C++, which runs a few ops as strided loops. docs/exec.md describes the protocol.
//
//   scripts/build loop_target
//   build/stridewise fuzz --target exec:build/loop_target --profile examples/targets/small.toml
//
// With the argument `--buggy`, its loops take the last dimension to be contiguous.
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"

namespace {

using Json = nlohmann::json;
using Sizes = std::vector<int64_t>;
using Storages = std::vector<std::string>;

const std::map<std::string, std::function<float(float, float)>>& Ops() {
  static const std::map<std::string, std::function<float(float, float)>> kOps = {
      {"abs", [](float x, float) { return std::abs(x); }},
      {"neg", [](float x, float) { return -x; }},
      {"exp", [](float x, float) { return std::exp(x); }},
      {"mul", [](float x, float y) { return x * y; }},
      {"maximum", [](float x, float y) { return x > y || std::isnan(x) ? x : y; }}};
  return kOps;
}

// Where `tensor`, broadcast to `shape`, has the element that comes at `position` in row-major
// order.
char* Locate(const Json& tensor, const Sizes& shape, int64_t position, bool buggy,
             Storages& storages) {
  const Sizes sizes = tensor["shape"];
  Sizes strides = tensor["strides"];
  if (buggy && !strides.empty() && strides.back() > 1) strides.back() = 1;
  int64_t place = tensor["offset"];
  for (size_t back = 1; back <= sizes.size(); ++back) {
    const size_t d = sizes.size() - back;
    const int64_t size = shape[shape.size() - back];
    if (sizes[d] > 1) place += position % size * strides[d];
    position /= size;
  }
  return &storages[tensor["storage"].get<size_t>()][place * sizeof(float)];
}

void RunNode(const Json& node, const Json& tensors, bool buggy, Storages& storages) {
  const Json& result = tensors[node["results"][0].get<std::string>()];
  const Sizes shape = result["shape"];
  const auto read = [&](const char* name, int64_t i) {
    const Json arg = node["args"].value(name, Json::object({{"int", 0}}));
    if (!arg.contains("tensor")) {
      const Json& number = arg.front();
      return number.is_string() ? std::stof(number.get<std::string>()) : number.get<float>();
    }
    float value = 0;
    const Json& tensor = tensors[arg["tensor"].get<std::string>()];
    std::memcpy(&value, Locate(tensor, shape, i, buggy, storages), sizeof value);
    return value;
  };
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  std::vector<float> values(count);
  const auto& op = Ops().at(node["op"]);
  for (int64_t i = 0; i < count; ++i) values[i] = op(read("input", i), read("other", i));
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(Locate(result, shape, i, false, storages), &values[i], sizeof(float));
  }
}

Json Run(const Json& program, const Json& inputs, bool buggy) {
  const Json& tensors = program["tensors"];
  for (const Json& tensor : tensors) {
    if (tensor["dtype"] != "f32") return {{"outcome", "unsupported"}, {"message", "only f32"}};
  }
  Storages storages;
  for (const size_t bytes : program["storage_bytes"]) storages.emplace_back(bytes, '\0');
  for (size_t i = 0; i < inputs.size(); ++i) {
    absl::Base64Unescape(inputs[i].get<std::string>(), &storages[i]);
  }
  for (const Json& node : program["nodes"]) {
    if (node["aliases"]) continue;  // `tensors` already says where a view lies.
    if (!Ops().contains(node["op"])) return {{"outcome", "unsupported"}, {"message", node["op"]}};
    RunNode(node, tensors, buggy, storages);
  }
  // With the storages, the inputs are checked after the run too.
  Json answer = {{"outputs", Json::array()}, {"storages", Json::array()}};
  for (const std::string name : program["outputs"]) answer["outputs"].push_back(tensors[name]);
  for (const std::string& bytes : storages) answer["storages"].push_back(absl::Base64Escape(bytes));
  return answer;
}

void Send(const Json& message) { std::cout << "@stridewise " << message << '\n' << std::flush; }

}  // namespace

int main(int argc, char** argv) try {
  const bool buggy = argc > 1 && std::string(argv[1]) == "--buggy";
  Send({{"protocol", 1}, {"description", "strided loops"}});
  for (std::string line; std::getline(std::cin, line);) {
    const Json request = Json::parse(line);
    for (const Json& program : request["programs"]) {
      for (const Json& inputs : program["runs"]) Send(Run(program, inputs, buggy));
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
