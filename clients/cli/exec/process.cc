#include "clients/cli/exec/process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/status/macros.h"

namespace stridewise::cli {
namespace {

constexpr size_t kLongestMessage = size_t{2} << 30U;
constexpr size_t kPrintedBytesKept = 4000;
constexpr int kPollMilliseconds = 20;
// How long a process may take to exit once its input has ended, in polls.
constexpr int kPollsBeforeKill = 25;

// Since glibc 2.34 the checks are in a library that lies beside it.
std::optional<std::string> HeapCheckLibrary() {
  Dl_info libc{};
  if (dladdr(reinterpret_cast<void*>(&getpid), &libc) == 0) return std::nullopt;
  const auto path =
      std::filesystem::path(libc.dli_fname).replace_filename("libc_malloc_debug.so.0");
  std::error_code absent;
  return std::filesystem::exists(path, absent) ? std::optional(path.string()) : std::nullopt;
}

// What the user has set stays as it is.
std::vector<std::string> CheckedEnvironment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    variables.insert(absl::StrSplit(*entry, absl::MaxSplits('=', 1)));
  }
  variables.try_emplace("MALLOC_PERTURB_", "165");
  if (variables.try_emplace("MALLOC_CHECK_", "3").second) {
    if (const auto library = HeapCheckLibrary()) variables.try_emplace("LD_PRELOAD", *library);
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
}

std::vector<char*> NullEnded(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Returns 0 or an error number. In a group of its own, the child does not die of the user's Ctrl-C
// and so seem to crash.
int SpawnOn(const std::array<int, 3>& streams, std::vector<std::string>& words, pid_t& pid) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&files, streams[i], i);
  posix_spawn_file_actions_addclosefrom_np(&files, 3);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> environment = CheckedEnvironment();
  const int error = posix_spawnp(&pid, words[0].c_str(), &files, &attributes,
                                 NullEnded(words).data(), NullEnded(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

void LineProcess::End::Reset(int descriptor) {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = descriptor;
}

absl::StatusOr<std::unique_ptr<LineProcess>> LineProcess::Start(std::vector<std::string> words) {
  std::unique_ptr<LineProcess> process(new LineProcess());
  End their_output;
  End their_errors;
  const auto connect = [](End& reader, End& writer) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    reader.Reset(ends[0]);
    writer.Reset(ends[1]);
    return true;
  };
  const bool connected = connect(process->their_input_, process->input_) &&
                         connect(process->output_, their_output) &&
                         connect(process->errors_, their_errors) &&
                         fcntl(process->input_.get(), F_SETFL, O_NONBLOCK) == 0;
  const int error =
      connected ? SpawnOn({process->their_input_.get(), their_output.get(), their_errors.get()},
                          words, process->pid_)
                : errno;
  if (error == 0) return process;
  return absl::UnavailableError(
      absl::StrCat("cannot run ", words[0], ": ", std::generic_category().message(error)));
}

LineProcess::~LineProcess() {
  if (pid_ == 0) return;
  input_.Reset();
  unsent_.clear();
  for (int i = 0; i < kPollsBeforeKill && !Death(); ++i) Pump(kPollMilliseconds);
  kill(-pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void LineProcess::Send(std::string line) {
  unsent_ = std::move(line) + "\n";
  sent_ = 0;
  printed_.clear();
}

absl::StatusOr<std::string> LineProcess::Receive(const StopToken& stop) {
  while (messages_.empty()) {
    RETURN_IF_ERROR(stop.Check());
    if (line_.size() > kLongestMessage) return absl::DataLossError("it is longer than 2 GiB");
    // What a process wrote before it died is read first.
    const std::optional<std::string> death = Death();
    if (!Pump(death ? 0 : kPollMilliseconds) && death) return absl::UnavailableError(*death);
  }
  std::string message = std::move(messages_.front());
  messages_.pop_front();
  return message;
}

bool LineProcess::IsIdle() {
  Pump(0);
  return messages_.empty() && !marked_ && sent_ >= unsent_.size() && !Death();
}

int64_t LineProcess::ResidentBytes() const {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream(absl::StrCat("/proc/", pid_, "/statm")) >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

bool LineProcess::Pump(int milliseconds) {
  std::array<pollfd, 3> streams = {{{output_.get(), POLLIN},
                                    {errors_.get(), POLLIN},
                                    {sent_ < unsent_.size() ? input_.get() : -1, POLLOUT}}};
  if (poll(streams.data(), streams.size(), milliseconds) <= 0) return false;
  if (streams[2].revents != 0) {
    sent_ += std::max<ssize_t>(write(input_.get(), &unsent_[sent_], unsent_.size() - sent_), 0);
  }
  std::array<char, size_t{1} << 16U> block;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const auto drain = [&](End& end) {
    const ssize_t count = read(end.get(), block.data(), block.size());
    if (count == 0) end.Reset();
    return absl::string_view(block.data(), std::max<ssize_t>(count, 0));
  };
  if (streams[0].revents != 0) TakeOutput(drain(output_));
  if (streams[1].revents != 0) NotePrinted(drain(errors_));
  return true;
}

void LineProcess::TakeOutput(absl::string_view bytes) {
  while (!bytes.empty()) {
    const size_t end = bytes.find('\n');
    const absl::string_view part = bytes.substr(0, end);
    bytes.remove_prefix(end == absl::string_view::npos ? bytes.size() : end + 1);
    line_.append(part.data(), part.size());
    if (!marked_) {
      const size_t marker = absl::string_view(line_).find(kMessageMarker);
      marked_ = marker != absl::string_view::npos;
      // A marker may be arriving in two pieces.
      const size_t settled = line_.size() - std::min(line_.size(), kMessageMarker.size());
      const size_t noise = marked_ ? marker : settled;
      NotePrinted(absl::string_view(line_).substr(0, noise));
      line_.erase(0, noise + (marked_ ? kMessageMarker.size() : 0));
    }
    if (end == absl::string_view::npos) return;
    if (std::exchange(marked_, false)) {
      messages_.push_back(std::exchange(line_, {}));
    } else {
      NotePrinted(std::exchange(line_, {}) + "\n");
    }
  }
}

void LineProcess::NotePrinted(absl::string_view bytes) {
  absl::StrAppend(&printed_, bytes);
  if (printed_.size() > kPrintedBytesKept) printed_.erase(0, printed_.size() - kPrintedBytesKept);
}

// Leaves the process unreaped, so that its group's id stays ours to kill.
std::optional<std::string> LineProcess::Death() const {
  siginfo_t info{};
  if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return "an unknown status";
  if (info.si_pid == 0) return std::nullopt;
  // A shell reports the signal that killed its command as 128 more.
  constexpr int kShellSignals = 128;
  const bool exited = info.si_code == CLD_EXITED;
  const int signal = exited ? info.si_status - kShellSignals : info.si_status;
  if (signal <= 0 || signal > SIGSYS) return absl::StrCat("exit status ", info.si_status);
  return absl::StrCat("signal ", signal, " (", sigdescr_np(signal), ")");
}

}  // namespace stridewise::cli
