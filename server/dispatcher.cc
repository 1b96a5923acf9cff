#include "server/dispatcher.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <new>
#include <random>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/status/macros.h"
#include "core/status/retry.h"
#include "proto/security/headers.h"
#include "proto/wire/text.h"
#include "server/error_details.h"

namespace stridewise {
namespace {

// Linux then gives such a thread a tenth of the time that it gives another.
constexpr int kBackgroundNiceness = 10;

absl::string_view HeaderOf(const grpc::CallbackServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

// The client's own, if it is fit for a log.
std::string RequestIdOf(const grpc::CallbackServerContext& context) {
  constexpr size_t kLongestId = 128;
  const absl::string_view given = HeaderOf(context, kRequestIdHeader);
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_.:", c);
  };
  if (!given.empty() && given.size() <= kLongestId && std::ranges::all_of(given, is_plain)) {
    return std::string(given);
  }
  static std::atomic<uint64_t> next = uint64_t{std::random_device()()} << 32U;
  return absl::StrCat(absl::Hex(next++, absl::kZeroPad16));
}

absl::Status CatchExceptions(const std::function<absl::Status()>& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("the server ran out of memory");
  } catch (const std::exception& exception) {
    return absl::InternalError(exception.what());
  }
}

}  // namespace

Dispatcher::Dispatcher(Engine& engine, std::unique_ptr<TokenFile> tokens, bool is_shared)
    : engine_(engine),
      tokens_(std::move(tokens)),
      background_niceness_(getpriority(PRIO_PROCESS, 0) + (is_shared ? kBackgroundNiceness : 0)),
      prompt_threads_(engine.limits.calls),
      background_threads_(engine.limits.calls) {}

absl::Status Dispatcher::Authenticate(const grpc::CallbackServerContext& context) const {
  if (tokens_ == nullptr) return absl::OkStatus();
  const absl::string_view header = HeaderOf(context, kAuthorizationHeader);
  const absl::string_view prefix = kBearerPrefix;
  if (!absl::StartsWithIgnoreCase(header, prefix)) {
    return absl::UnauthenticatedError("this server needs a bearer token, and the call has none");
  }
  if (tokens_->Holds(header.substr(prefix.size()))) return absl::OkStatus();
  return absl::UnauthenticatedError("this server does not know the call's bearer token");
}

void Dispatcher::Dispatch(const char* method, Urgency urgency, grpc::CallbackServerContext& context,
                          std::function<absl::Status()> work,
                          std::function<void(const grpc::Status&)> finish) {
  Call call{method, &context, RequestIdOf(context)};
  const absl::Status allowed = Authenticate(context);
  absl::StatusOr<Slots::Slot> taken = allowed.ok() ? engine_.calls.TakeOrRefuse() : allowed;
  if (!taken.ok()) return finish(Conclude(call, taken.status()));
  const bool gives_way = urgency == Urgency::kBackground;
  (gives_way ? background_threads_ : prompt_threads_)
      .Submit([this, gives_way, call = std::move(call), work = std::move(work),
               finish = std::move(finish),
               slot = std::make_shared<Slots::Slot>(*std::move(taken))] {
        // A target's process inherits it.
        if (gives_way) setpriority(PRIO_PROCESS, gettid(), background_niceness_);
        const absl::Status status = CatchExceptions(work);
        slot->reset();  // Before the client hears, and calls again.
        finish(Conclude(call, status));
      });
}

// Records the end of a call, and gives its status in a form that reaches the client.
grpc::Status Dispatcher::Conclude(const Call& call, const absl::Status& status) const {
  // The message travels twice, once percent-encoded, in trailers that clients refuse beyond 8 KiB.
  constexpr size_t kMaxMessageBytes = 1500;
  const std::string message = wire::ToUtf8(status.message(), kMaxMessageBytes);
  const double seconds = call.stopwatch.seconds();
  engine_.metrics.CountRequest(call.method, status.code(), seconds);
  Log::Level level = absl::IsInternal(status) ? Log::Level::kError : Log::Level::kDebug;
  if (absl::IsUnauthenticated(status)) level = Log::Level::kInfo;
  if (engine_.log.Shows(level)) {
    engine_.log.Write(level, "a call ended",
                      {{"request_id", call.id},
                       {"method", call.method},
                       {"peer", call.context->peer()},
                       {"code", absl::StatusCodeToString(status.code())},
                       {"seconds", seconds},
                       {"error", message}});
  }
  call.context->AddTrailingMetadata(kRequestIdHeader, call.id);
  if (status.ok()) return grpc::Status::OK;
  absl::Status sendable(status.code(), message);
  if (IsRetryable(status)) {
    engine_.programs.DropThoseWithContents();
    sendable = Retryable(sendable);
    call.context->AddTrailingMetadata(kPushbackHeader, absl::StrCat(kRetryDelay.count()));
  }
  return {static_cast<grpc::StatusCode>(status.code()), message,
          EncodeErrorDetails(sendable, call.id)};
}

}  // namespace stridewise
