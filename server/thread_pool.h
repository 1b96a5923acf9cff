// The threads that calls run on, so that gRPC's own never block.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace stridewise {

// Starts threads as they are needed, and keeps them. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(size_t max_threads) : max_threads_(max_threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  // Waits for every task.
  ~ThreadPool();

  // The task waits only if all `max_threads` are busy, or the system has no more threads to give.
  void Submit(std::function<void()> task);

 private:
  void Work();

  const size_t max_threads_;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  size_t idle_threads_ = 0;
  bool closing_ = false;
};

}  // namespace stridewise
