#include "clients/cli/exec/launch.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/status/macros.h"

namespace stridewise::cli {
namespace {

constexpr absl::string_view kExecPrefix = "exec:";

// The package's folder, if this program lies in the build folder of a checkout.
std::string PackageFolder() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path folder =
      fs::read_symlink("/proc/self/exe", error).parent_path().parent_path() / "clients/python";
  return fs::is_directory(folder, error) ? folder.string() : "CHECKOUT/clients/python";
}

std::string InstallAdvice(const std::string& target, const std::string& python) {
  const std::string extra = absl::StartsWith(target, "torch") ? "torch" : target;
  return absl::StrCat(python,
                      " lacks the package stridewise. Choose another with --python, or run\n  ",
                      ShellWord(python), " -m pip install ",
                      ShellWord(absl::StrCat(PackageFolder(), "[", extra, "]")));
}

}  // namespace

const std::vector<std::string>& FrameworkTargets() {
  static const auto* const kNames =
      new std::vector<std::string>{"torch-eager", "torch-inductor", "onnxruntime", "jax"};
  return *kNames;
}

bool IsOutsideTarget(const std::string& target) {
  return absl::StartsWith(target, kExecPrefix) || absl::c_linear_search(FrameworkTargets(), target);
}

std::vector<std::string> FlagsOf(const FrameworkOptions& options) {
  std::vector<std::string> flags;
  for (const auto& [flag, value] :
       {std::pair("--device=", options.device), std::pair("--backend=", options.backend),
        std::pair("--shapes=", options.shapes), std::pair("--provider=", options.provider)}) {
    if (!value.empty()) flags.push_back(flag + value);
  }
  return flags;
}

absl::Status CheckOptionsOf(const std::string& target, const FrameworkOptions& options) {
  const bool has_devices = absl::StartsWith(target, "torch-") || target == "jax";
  if (!options.device.empty() && !has_devices) {
    return Invalid("--device is for the targets of PyTorch and JAX");
  }
  if ((!options.backend.empty() || !options.shapes.empty()) && target != "torch-inductor") {
    return Invalid("--backend and --shapes are for the target torch-inductor");
  }
  if (!options.provider.empty() && target != "onnxruntime") {
    return Invalid("--provider is for the target onnxruntime");
  }
  return absl::OkStatus();
}

absl::StatusOr<Launch> LaunchOf(const std::string& target, const FrameworkOptions& options) {
  if (!absl::StartsWith(target, kExecPrefix)) {
    const std::string python = options.python.empty() ? "python3" : options.python;
    std::vector<std::string> words = FlagsOf(options);
    words.insert(words.begin(), {python, "-m", "stridewise.targets", target});
    return Launch{target, std::move(words), InstallAdvice(target, python)};
  }
  const std::string command = target.substr(kExecPrefix.size());
  if (absl::StripAsciiWhitespace(command).empty()) {
    return Invalid("exec: needs a command, as in --target exec:./my_target");
  }
  return Launch{target, {"sh", "-c", command}};
}

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./:=+,", c);
  };
  if (!word.empty() && absl::c_all_of(word, is_plain)) return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'");
}

}  // namespace stridewise::cli
