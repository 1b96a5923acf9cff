// The `stridewise` command.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <memory>

#include "clients/cli/campaign/commands.h"
#include "clients/cli/command.h"
#include "core/status/macros.h"
#include "server/server.h"
#include "server/target_process.h"

namespace stridewise::cli {
namespace {

StopToken& Interrupt() {
  static constinit StopToken token;
  return token;
}

// The first signal cancels the work, so that no file is left half written. A second one kills.
void CatchInterrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { Interrupt().Cancel(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

ExitStatus ServeCommand(const Flags& flags) {
  ServerOptions options = flags.serve;
  options.devices = BuiltInDevices(flags.threads, flags.device_memory_bytes);
  const absl::Status status =
      Serve(options, std::chrono::ceil<std::chrono::milliseconds>(
                         std::chrono::duration<double>(flags.grace_seconds)));
  if (status.ok()) return ExitStatus::kOk;
  Console().Complain(absl::StrCat("stridewise: ", status.message()));
  return ExitStatus::kCannotWork;
}

Outcome Dispatch(const Context& context) {
  switch (context.flags.subcommand) {
    case Subcommand::kRun:
      return RunCommand(context);
    case Subcommand::kPlan:
      return PlanCommand(context);
    case Subcommand::kBench:
      return BenchCommand(context);
    case Subcommand::kGen:
      return GenCommand(context);
    case Subcommand::kFuzz:
      return FuzzCommand(context);
    case Subcommand::kReduce:
      return ReduceCommand(context);
    case Subcommand::kMerge:
      return MergeCommand(context);
    case Subcommand::kCheck:
      return CheckCommand(context);
    case Subcommand::kJudge:
      return JudgeCommand(context);
    case Subcommand::kHealth:
      return HealthCommand(context);
    case Subcommand::kDescribe:
    case Subcommand::kServe:
      break;
  }
  return DescribeCommand(context);
}

Outcome ConnectAndDispatch(const Flags& flags, Console& console) {
  if (!flags.server.empty()) {
    ASSIGN_OR_RETURN(const Client client, Client::Connect(flags.server, flags.connection));
    Outcome outcome = Dispatch({flags, client, console, Interrupt()});
    if (!absl::IsUnavailable(outcome.status())) return outcome;
    return absl::UnavailableError(absl::StrCat("cannot talk to the server at ", flags.server, ": ",
                                               outcome.status().message()));
  }
  ServerOptions options;
  // Its one client is this process, which times its own targets.
  options.limits.idle_timeout = options.limits.stall_timeout = std::chrono::years(1);
  options.limits.campaigns = std::max(options.limits.campaigns, flags.jobs);
  options.limits.calls = std::max(options.limits.calls, 2 * flags.jobs);
  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server, Server::Start(options));
  return Dispatch({flags, Client(server->InProcessChannel()), console, Interrupt()});
}

ExitStatus ClientCommand(const Flags& flags) {
  CatchInterrupts();
  Console console;
  Outcome outcome = ConnectAndDispatch(flags, console);
  if (!Interrupt().Check().ok()) {
    console.Complain("stridewise: interrupted");
    return ExitStatus::kInterrupted;
  }
  if (Console::OutputFailed()) outcome = Invalid("cannot write to standard output");
  if (!outcome.ok()) console.Complain(absl::StrCat("stridewise: ", outcome.status().message()));
  return outcome.value_or(ExitStatus::kCannotWork);
}

ExitStatus Main(int argc, const char* const* argv) {
  const std::variant<Flags, ExitStatus> parsed = ParseFlags(argc, argv);
  const auto* flags = std::get_if<Flags>(&parsed);
  if (flags == nullptr) return std::get<ExitStatus>(parsed);
  return flags->subcommand == Subcommand::kServe ? ServeCommand(*flags) : ClientCommand(*flags);
}

}  // namespace
}  // namespace stridewise::cli

int main(int argc, char** argv) {
  if (const std::optional<int> code = stridewise::RunIfTargetProcess(argc, argv)) return *code;
  return static_cast<int>(stridewise::cli::Main(argc, argv));
}
