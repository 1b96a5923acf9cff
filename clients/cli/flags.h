// The command line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "server/options.h"

namespace stridewise::cli {

// From the best to the worst.
enum class ExitStatus : uint8_t {
  kOk = 0,
  kRefusedOrFound = 1,  // A program was refused, or a finding was made.
  kCannotWork = 2,      // Wrong usage, or no server or target to talk to.
  kInterrupted = 130,
};

enum class Subcommand : uint8_t {
  kServe,
  kRun,
  kPlan,
  kBench,
  kGen,
  kFuzz,
  kCheck,
  kJudge,
  kDescribe
};

// Every subcommand's flags. `stridewise SUBCOMMAND --help` says what each means.
struct Flags {
  Subcommand subcommand = Subcommand::kRun;
  std::string server;  // Empty for an embedded one.
  bool json = false;
  double timeout_seconds = 0;

  std::vector<std::string> files;
  std::map<std::string, std::string> inputs;  // From an input's name to a file.
  uint64_t seed = 0;
  std::string device = "auto";
  int threads = 0;

  // run
  std::string output_dir;
  std::string format = "safetensors";
  bool summary = false;
  bool mutated = false;

  // bench
  int runs = 5;
  double min_seconds = 0.5;

  // gen, fuzz, check and judge
  std::string target;
  std::string profile;
  std::string python;
  std::optional<int64_t> programs;
  int64_t start = 0;
  double duration_seconds = 0;
  std::vector<std::string> ops;
  std::vector<std::string> dtypes;
  std::optional<int> min_ops;
  std::optional<int> max_ops;
  std::optional<int> max_rank;
  std::optional<int64_t> max_elements;
  std::string out;
  std::string known;
  std::vector<std::string> outputs;

  // describe
  std::vector<std::string> described_ops;

  // serve
  ServerOptions serve = {.listen = kDefaultAddress, .log_level = "info"};
  double grace_seconds = 10;
};

// An exit status comes once help, the version or a usage error has been printed.
std::variant<Flags, ExitStatus> ParseFlags(int argc, const char* const* argv);

}  // namespace stridewise::cli
