// What Prometheus can read at /metrics.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/device/device.h"

namespace stridewise {

// Labels are the names of methods, codes, devices and verdicts: never a client's text. Thread-safe.
class Metrics {
 public:
  // What is read at each scrape.
  struct Load {
    bool is_serving = true;
    int64_t memory_used_bytes = 0;
    int64_t memory_overhead_bytes = 0;
    int64_t memory_budget_bytes = 0;
    int calls = 0;
    int busy_workers = 0;
    int queued = 0;
    int campaigns = 0;
    std::vector<const Device*> devices;
  };

  explicit Metrics(std::function<Load()> read_load);
  ~Metrics();

  // Serves HTTP at "host:port" while this object lives, and returns the port. Call it at most once.
  absl::StatusOr<int> Expose(const std::string& address);

  // In Prometheus's text format.
  std::string Page() const;

  void CountRequest(const std::string& method, absl::StatusCode code, double seconds);
  // One for each program of a Run or RunStream, refused or not.
  void CountProgram(absl::StatusCode code);
  void CountCacheLookup(bool hit);
  void CountReceived(int64_t tensor_bytes);
  void CountSent(int64_t tensor_bytes);
  void CountFuzzed(int64_t programs);
  void CountFinding(const std::string& verdict);

  void ObserveQueue(double seconds);
  void ObserveCompile(const std::string& device, double seconds);
  void ObserveRun(const std::string& device, double seconds);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stridewise
