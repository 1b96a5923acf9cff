// gRPC's callbacks for one call, turned into what a blocking handler needs. A reactor deletes
// itself once its call is over, so it must not be touched after Finish.
#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "core/status/macros.h"
#include "core/status/stop.h"
#include "grpcpp/alarm.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/byte_buffer.h"
#include "grpcpp/support/server_callback.h"
#include "server/engine.h"
#include "server/patience.h"

namespace stridewise {

inline StopToken::Clock::time_point DeadlineOf(const grpc::CallbackServerContext& context) {
  constexpr std::chrono::hours kAsGoodAsNever(24 * 365);
  const auto left = context.deadline() - std::chrono::system_clock::now();
  return left > kAsGoodAsNever ? StopToken::Clock::time_point::max()
                               : StopToken::Clock::now() + left;
}

class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  UnaryReactor(grpc::CallbackServerContext& context, Engine& engine)
      : context_(context),
        stop_(DeadlineOf(context)),
        stall_(engine.limits.stall_timeout),
        memory_(engine.ShareOfMemory()) {}

  const StopToken& stop() const { return stop_; }
  PoolShare& memory() { return memory_; }

  // Counts the call's messages against the budget until the client has taken the response, or
  // refuses them. A client that falls behind by the stall timeout has its call cancelled.
  absl::Status Hold(int64_t request_bytes, int64_t response_bytes) {
    constexpr int64_t kNotWorthATimer = int64_t{64} << 10U;
    memory_.CountMessages(request_bytes);
    if (request_bytes + response_bytes < kNotWorthATimer) return absl::OkStatus();
    RETURN_IF_ERROR(memory_.SetAside(response_bytes, "a response"));
    const auto patience = stall_ + TimeEarnedBy(response_bytes);
    watched_ = std::make_shared<Watched>();
    watched_->context = &context_;
    alarm_.emplace().Set(std::chrono::system_clock::now() + patience,
                         [watched = watched_](bool is_due) {
                           const std::lock_guard lock(watched->mutex);
                           if (is_due && watched->context != nullptr) watched->context->TryCancel();
                         });
    return absl::OkStatus();
  }

 private:
  // The alarm's callback may outlive the call.
  struct Watched {
    std::mutex mutex;
    grpc::CallbackServerContext* context = nullptr;
  };

  void OnCancel() override { stop_.Cancel(); }
  void OnDone() override {
    if (watched_ != nullptr) {
      const std::lock_guard lock(watched_->mutex);
      watched_->context = nullptr;
    }
    delete this;
  }

  grpc::CallbackServerContext& context_;
  StopToken stop_;
  std::chrono::milliseconds stall_;
  PoolShare memory_;
  std::shared_ptr<Watched> watched_;
  std::optional<grpc::Alarm> alarm_;
};

// Reads one message ahead of the handler and writes one behind it, so a slow peer holds little
// memory. A peer that keeps the handler waiting too long ends the call.
class StreamReactor final : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  StreamReactor(grpc::CallbackServerContext& context, Patience patience)
      : context_(context), patience_(patience), stop_(DeadlineOf(context)) {}

  const StopToken& stop() const { return stop_; }
  // The handler tells it what each message held.
  Patience& patience() { return patience_; }

  // False at the end of the stream. `message` starts out empty.
  absl::StatusOr<bool> Read(grpc::ByteBuffer& message) {
    if (!std::exchange(has_read_, true)) ReadAhead();
    RETURN_IF_ERROR(AwaitEndOf(reading_));
    if (!reading_.succeeded) return false;
    message.Swap(&incoming_);
    ReadAhead();
    return true;
  }

  absl::Status Write(grpc::ByteBuffer message) {
    RETURN_IF_ERROR(AwaitEndOf(writing_));
    if (!writing_.succeeded) return absl::CancelledError("the client has gone");
    outgoing_.Swap(&message);
    Begin(writing_);
    StartWrite(&outgoing_);
    return absl::OkStatus();
  }

  // Waits until the last message is written. A client that does not take it has its call cancelled.
  void Flush() {
    if (!timed_out_ && AwaitEndOf(writing_).ok()) return;
    std::unique_lock lock(mutex_);
    if (!writing_.pending) return;
    lock.unlock();
    context_.TryCancel();
    lock.lock();
    changed_.wait(lock, [this] { return !writing_.pending; });
  }

 private:
  // Changes under `mutex_`. While it is pending, gRPC owns its message.
  struct Operation {
    bool pending = false;
    bool succeeded = true;
  };

  void ReadAhead() {
    Begin(reading_);
    StartRead(&incoming_);
  }

  void Begin(Operation& operation) {
    const std::lock_guard lock(mutex_);
    operation.pending = true;
  }

  void End(Operation& operation, bool succeeded) {
    const std::lock_guard lock(mutex_);
    operation = {.pending = false, .succeeded = succeeded};
    changed_.notify_one();
  }

  absl::Status AwaitEndOf(const Operation& operation) {
    std::unique_lock lock(mutex_);
    const auto over = [&] { return !operation.pending || !stop_.Check().ok(); };
    const StopToken::Clock::time_point start = StopToken::Clock::now();
    timed_out_ = !changed_.wait_for(lock, patience_.left(), over);
    patience_.OnWait(StopToken::Clock::now() - start);
    return timed_out_ ? patience_.Exhausted() : stop_.Check();
  }

  void OnReadDone(bool ok) override { End(reading_, ok); }
  void OnWriteDone(bool ok) override { End(writing_, ok); }
  void OnDone() override { delete this; }
  void OnCancel() override {
    const std::lock_guard lock(mutex_);
    stop_.Cancel();
    changed_.notify_one();
  }

  grpc::CallbackServerContext& context_;
  Patience patience_;
  StopToken stop_;
  bool has_read_ = false;
  bool timed_out_ = false;
  grpc::ByteBuffer incoming_;
  grpc::ByteBuffer outgoing_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Operation reading_;
  Operation writing_;
};

}  // namespace stridewise
