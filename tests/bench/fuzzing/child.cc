#include "tests/bench/fuzzing/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace stridewise::bench {
namespace {

double SecondsOf(const timeval& time) { return time.tv_sec + (time.tv_usec * 1e-6); }

// Gives an errno value.
int Spawn(std::vector<std::string>& arguments, int output, pid_t& child) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

absl::StatusOr<double> ChildReport::Figure(const std::string& pointer) const {
  const absl::string_view text = absl::StripTrailingAsciiWhitespace(output);
  const std::string line(text.substr(text.rfind('\n') + 1));
  const nlohmann::json json = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
  const nlohmann::json::json_pointer path(pointer);
  if (!json.contains(path) || !json[path].is_number()) {
    return absl::NotFoundError(absl::StrCat("no number at ", pointer, " in: ", line));
  }
  return json[path].get<double>();
}

absl::StatusOr<ChildReport> RunChild(std::vector<std::string> arguments) {
  // Its descendants become ours if they outlive it, so that their time is counted too.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // The command is to use a server of its own.
  unsetenv("STRIDEWISE_SERVER");
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "pipe");
  pid_t child = 0;
  const int error = Spawn(arguments, ends[1], child);
  close(ends[1]);
  ChildReport report;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = read(ends[0], chunk.data(), chunk.size())) > 0;) {
    report.output.append(chunk.data(), size);
  }
  close(ends[0]);
  if (error != 0) return absl::ErrnoToStatus(error, arguments[0]);

  bool ended_well = false;
  int status = 0;
  rusage usage{};
  for (pid_t ended = 0; (ended = wait4(-1, &status, 0, &usage)) > 0;) {
    report.cpu_seconds += SecondsOf(usage.ru_utime) + SecondsOf(usage.ru_stime);
    if (ended == child) ended_well = WIFEXITED(status) && WEXITSTATUS(status) <= 1;
  }
  if (ended_well) return report;
  return absl::UnknownError(
      absl::StrCat(absl::StrJoin(arguments, " "), " failed: ", report.output));
}

absl::StatusOr<ChildReport> RunChildWithFolder(std::vector<std::string> arguments) {
  std::string folder = std::filesystem::temp_directory_path() / "stridewise-bench-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return absl::ErrnoToStatus(errno, folder);
  arguments.insert(arguments.end(), {"--out", folder});
  absl::StatusOr<ChildReport> report = RunChild(std::move(arguments));
  std::filesystem::remove_all(folder);
  return report;
}

}  // namespace stridewise::bench
