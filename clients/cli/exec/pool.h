// The processes of an outside target, which are slow to start and so are used again.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "clients/cli/exec/exec_target.h"

namespace stridewise::cli {

// Thread-safe.
class TargetPool {
 public:
  TargetPool(Launch launch, double timeout_seconds)
      : launch_(std::move(launch)), timeout_seconds_(timeout_seconds) {}

  // One that nobody else holds. The pool must outlive it.
  std::shared_ptr<ExecTarget> Borrow() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      idle_.push_back(
          all_.emplace_back(std::make_unique<ExecTarget>(launch_, timeout_seconds_)).get());
    }
    ExecTarget* target = idle_.back();
    idle_.pop_back();
    return {target, [this](ExecTarget* returned) {
              const std::lock_guard held(mutex_);
              idle_.push_back(returned);
            }};
  }

 private:
  const Launch launch_;
  const double timeout_seconds_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<ExecTarget>> all_;
  std::vector<ExecTarget*> idle_;
};

}  // namespace stridewise::cli
