#include "clients/cli/server_flags.h"

#include <chrono>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "clients/cli/flag_kinds.h"

namespace stridewise::cli {
namespace {

constexpr const char* kConnectionGroup =
    "Reaching a server (also $STRIDEWISE_CLIENT_TLS_CA and so on)";

void AddSize(CLI::App& app, const std::string& name, int64_t& bytes, const std::string& help) {
  app.add_option(name, bytes, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
}

CLI::Option* AddDuration(CLI::App& app, const std::string& name, std::chrono::milliseconds& time,
                         const std::string& help, bool may_be_zero = false) {
  const auto store = [name, may_be_zero, &time](const std::string& text) {
    const bool is_zero = may_be_zero && (text == "0" || text == "0s");
    time = std::chrono::ceil<std::chrono::milliseconds>(
        std::chrono::duration<double>(is_zero ? 0 : ParseSeconds(name, text)));
  };
  return app.add_option_function<std::string>(name, store, help)->type_name("TIME");
}

void AddLimits(CLI::App& app, Flags& flags) {
  ServerLimits& limits = flags.serve.limits;
  app.option_defaults()->group("Limits");
  AddWhole(app, "--threads", flags.threads, 0, "The most threads for one run (default: all cores)");
  AddSize(app, "--memory", limits.memory_bytes,
          "The memory budget, such as 8GiB (default: 3/4 of the machine's or the container's)");
  AddSize(app, "--device-memory", flags.device_memory_bytes,
          "The budget of each GPU (default: most of what it has)");
  AddWhole(app, "--workers", limits.workers, 1, "Programs that are worked on at once");
  AddWhole(app, "--max-queue", limits.queued, 0, "Programs that wait for a worker (default: 200)");
  AddWhole(app, "--max-calls", limits.calls, 1, "Calls and streams in progress (default: 256)");
  AddWhole(app, "--max-campaigns", limits.campaigns, 1,
           "Fuzz, check and reduce calls in progress (default: 16)");
  AddSize(app, "--max-tensor", limits.tensor_bytes, "One tensor (default: the memory budget)");
  AddSize(app, "--max-text", limits.text_bytes, "A program's text (default and most: 64MiB)");
  AddWhole<int64_t>(app, "--max-nodes", limits.nodes, 1,
                    "A program's ops (default and most: 100000)");
  AddWhole(app, "--max-nesting", limits.nesting, 1,
           "Of brackets and blocks (default and most: 200)");
  AddWhole(app, "--max-rank", limits.rank, 1, "A tensor's dimensions (default and most: 64)");
  AddDuration(app, "--max-compile-time", limits.compile_time,
              "To parse a program, and again to compile it (default: 10m)");
  AddDuration(app, "--max-campaign-time", limits.campaign_time,
              "One Fuzz call, after which its client starts the next (default: 24h)");
  AddDuration(app, "--idle-timeout", limits.idle_timeout,
              "How long a stream waits for its client (default: 10m)");
  AddDuration(app, "--stall-timeout", limits.stall_timeout,
              "The same, in the middle of a tensor (default: 1m)");
}

void AddSecurity(CLI::App& app, ServerSecurity& security) {
  app.option_defaults()->group("Security (files are read again when they change)");
  AddText(app, "--tls-cert", "FILE", security.tls_certificate,
          "Serve TLS with this PEM certificate");
  AddText(app, "--tls-key", "FILE", security.tls_key, "Its key");
  AddText(app, "--tls-client-ca", "FILE", security.tls_client_ca,
          "Take only clients whose certificates this authority has signed");
  AddText(app, "--token-file", "FILE", security.token_file,
          "Take only calls with one of these bearer tokens, one a line");
  app.add_flag("--insecure", security.allows_insecure, "Listen beyond loopback with none of these");
}

}  // namespace

void AddServeFlags(CLI::App& app, Flags& flags) {
  ServerOptions& options = flags.serve;
  AddText(app, "--listen", "ADDR", options.listen,
          absl::StrCat("host:port; port 0 picks a free one (default: ", kDefaultAddress, ")"));
  AddText(app, "--metrics", "ADDR", options.metrics, "Serve /metrics for Prometheus on host:port");
  AddText(app, "--health", "ADDR", options.health,
          "Serve gRPC's health alone, without TLS, on host:port");
  AddDuration(app, "--drain-delay", options.drain_delay,
              "How long calls are still taken after SIGTERM (default: 0)", true);
  AddTime(app, "--grace", flags.grace_seconds,
          "How long calls may go on after that (default: 10s)");
  AddText(app, "--log-level", "LEVEL", options.log_level,
          "debug (every call), info (default), warning, error or off");
  AddText(app, "--log-format", "FORMAT", options.log_format, "text (default) or json");
  AddSecurity(app, options.security);
  AddLimits(app, flags);
  app.footer("Each flag also reads a variable: $STRIDEWISE_MAX_CALLS for --max-calls, and so on.");
}

void AddClientFlags(CLI::App& app, Flags& flags) {
  AddText(app, "--server", "ADDR", flags.server,
          "The server's host:port, or several with commas between them (default: "
          "$STRIDEWISE_SERVER, else an embedded server)");
  app.add_flag("--json", flags.json, "Print one JSON object a line");
  ConnectOptions& options = flags.connection;
  for (CLI::Option* option :
       {app.add_flag("--tls", options.tls, "Use TLS, and trust the system's authorities"),
        AddText(app, "--tls-ca", "FILE", options.tls_ca, "Use TLS, and trust this PEM authority"),
        AddText(app, "--tls-cert", "FILE", options.tls_certificate, "Show this certificate"),
        AddText(app, "--tls-key", "FILE", options.tls_key, "Its key"),
        AddText(app, "--token-file", "FILE", options.token_file, "Send this file's bearer token"),
        AddDuration(app, "--retry-for", options.retry_for,
                    "Try again this long if servers are busy or gone (default: 30s)", true)}) {
    option->group(kConnectionGroup);
  }
}

// CLI11's own reading of variables would apply those of every subcommand.
void ReadEnvironment(CLI::App& app) {
  CLI::App& chosen = *app.get_subcommands()[0];
  const bool serves = chosen.get_name() == "serve";
  for (CLI::Option* option : chosen.get_options()) {
    if (serves ? option == chosen.get_help_ptr() : option->get_group() != kConnectionGroup)
      continue;
    const std::string& flag = option->get_lnames()[0];
    if (option->count() > 0 || (!serves && app.count("--" + flag) > 0)) continue;
    const std::string variable =
        absl::StrCat(serves ? "STRIDEWISE_" : "STRIDEWISE_CLIENT_",
                     absl::AsciiStrToUpper(absl::StrReplaceAll(flag, {{"-", "_"}})));
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr || *value == '\0') continue;
    try {
      option->add_result(std::string(value))->run_callback();
    } catch (const CLI::ParseError& error) {
      throw CLI::ValidationError("$" + variable, error.what());
    }
  }
}

}  // namespace stridewise::cli
