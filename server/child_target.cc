#include "server/child_target.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "server/fuzz_wire.h"
#include "server/options.h"
#include "server/socket.h"

namespace stridewise {
namespace {

constexpr std::chrono::seconds kStartTimeout(60);

std::atomic<bool> may_copy_this_program = false;

absl::Status CannotStart(const std::string& device, absl::string_view reason) {
  return absl::FailedPreconditionError(
      absl::StrCat("the process for the device '", device, "' did not start: ", reason));
}

// Returns 0 or an error number. The child inherits only `socket` and stderr.
int Spawn(const ChildTarget::Options& options, int socket, pid_t& pid) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, kTargetProcessSocket);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, kTargetProcessSocket + 1);

  // In a group of its own, the child does not die of the user's Ctrl-C and so seem to crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t no_signals;
  sigemptyset(&no_signals);
  posix_spawnattr_setsigmask(&attributes, &no_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  std::array<std::string, 3> words = {"stridewise", kTargetProcessFlag, options.device};
  const std::array<char*, 4> argv = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  const int error =
      posix_spawn(&pid, options.program.c_str(), &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

// A child holds the inputs of all the trials, and of one at a time a second copy and the outputs.
int64_t BytesInChild(absl::Span<const Trial> trials) {
  int64_t all_inputs = 0;
  int64_t largest = 0;
  for (const Trial& trial : trials) {
    int64_t inputs = 0;
    for (const BufferPtr& input : trial.inputs) inputs += input->size();
    all_inputs += inputs;
    largest = std::max(largest, inputs + BytesOfOutputs(*trial.program));
  }
  return all_inputs + largest;
}

}  // namespace

void AllowCopiesOfThisProgram() { may_copy_this_program = true; }

class ChildTarget::Child {
 public:
  static absl::StatusOr<std::unique_ptr<Child>> Start(const Options& options, Allocator& allocator,
                                                      const StopToken& stop) {
    if (options.program == kThisProgram && !may_copy_this_program) {
      return CannotStart(options.device, "this program's main does not call RunIfTargetProcess");
    }
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return CannotStart(options.device, std::generic_category().message(errno));
    }
    auto child = std::make_unique<Child>(ends[0], allocator);
    const int error = Spawn(options, ends[1], child->pid_);
    close(ends[1]);
    if (error != 0) return CannotStart(options.device, std::generic_category().message(error));

    const absl::StatusOr<v1::TargetResponse> greeting = child->Receive(kStartTimeout, stop);
    RETURN_IF_ERROR(stop.Check());
    if (!greeting.ok()) return CannotStart(options.device, child->End());
    if (!greeting->has_ready()) return CannotStart(options.device, greeting->answer().message());
    return child;
  }

  Child(int socket, Allocator& allocator) : stream_(socket, wire::Side::kServer, allocator) {}
  ~Child() { End(); }

  absl::Status Send(absl::Span<const Trial> trials, std::chrono::milliseconds timeout,
                    const StopToken& stop) {
    v1::TargetRequest request;
    *request.mutable_trials() = EncodeTrials(trials, Repeats::kWithoutProgram, stream_.outbox());
    Limit(timeout, stop);
    return stream_.Send(std::move(request));
  }

  absl::StatusOr<Answer> NextAnswer(std::chrono::milliseconds timeout, const StopToken& stop) {
    ASSIGN_OR_RETURN(const v1::TargetResponse response, Receive(timeout, stop));
    absl::StatusOr<Answer> answer = DecodeTargetAnswer(response.answer(), stream_.inbox());
    stream_.inbox().Clear();
    return answer;
  }

  // Kills the process unless it is dead already, and says how it died.
  std::string End() {
    const pid_t pid = std::exchange(pid_, 0);
    if (pid == 0) return "it is gone";
    kill(pid, SIGKILL);
    int status = 0;
    while (waitpid(pid, &status, 0) < 0) {
      if (errno != EINTR) return "it is gone";
    }
    if (WIFEXITED(status)) return absl::StrCat("exit status ", WEXITSTATUS(status));
    return absl::StrCat("signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")");
  }

 private:
  absl::StatusOr<v1::TargetResponse> Receive(std::chrono::milliseconds timeout,
                                             const StopToken& stop) {
    v1::TargetResponse response;
    Limit(timeout, stop);
    RETURN_IF_ERROR(stream_.Receive(response).status());
    return response;
  }

  void Limit(std::chrono::milliseconds timeout, const StopToken& stop) {
    stream_.set_stop(patience_.emplace(StopToken::Clock::now() + timeout, &stop));
  }

  pid_t pid_ = 0;
  std::optional<StopToken> patience_;
  SocketStream<v1::TargetResponse, v1::TargetRequest> stream_;
};

ChildTarget::ChildTarget(Options options, PoolShare& memory)
    : options_(std::move(options)), memory_(memory) {}

ChildTarget::~ChildTarget() = default;

absl::StatusOr<std::vector<Answer>> ChildTarget::Run(absl::Span<const Trial> trials,
                                                     const StopToken& stop) {
  RETURN_IF_ERROR(memory_.SetAside(BytesInChild(trials), "the device's copy"));
  const absl::Cleanup release = [this] { memory_.SetAside(0, "").IgnoreError(); };
  std::vector<Answer> answers;
  while (answers.size() < trials.size()) {
    if (child_ == nullptr) {
      ASSIGN_OR_RETURN(child_, Child::Start(options_, memory_, stop));
    }
    absl::Status status = Exchange(trials.subspan(answers.size()), stop, answers);
    if (status.ok()) break;
    const std::string death = std::exchange(child_, nullptr)->End();
    RETURN_IF_ERROR(stop.Check());
    if (absl::IsResourceExhausted(status)) return status;  // The server's want, not the device's.
    if (absl::IsDeadlineExceeded(status)) {
      answers.push_back(
          {Outcome::kHang, absl::StrCat("no answer in ", options_.timeout.count(), " ms")});
    } else {
      answers.push_back({Outcome::kCrash, absl::StrCat("the process ended with ", death)});
    }
  }
  return answers;
}

absl::Status ChildTarget::Exchange(absl::Span<const Trial> trials, const StopToken& stop,
                                   std::vector<Answer>& answers) {
  RETURN_IF_ERROR(child_->Send(trials, options_.timeout, stop));
  for (size_t i = 0; i < trials.size(); ++i) {
    ASSIGN_OR_RETURN(Answer answer, child_->NextAnswer(options_.timeout, stop));
    answers.push_back(std::move(answer));
  }
  return absl::OkStatus();
}

}  // namespace stridewise
