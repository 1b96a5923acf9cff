#include "server/metrics.h"

#include <unistd.h>

#include <exception>
#include <fstream>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"
#include "server/options.h"

namespace stridewise {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Histogram;

void Observe(Family<Histogram>& family, const prometheus::Labels& labels, double seconds) {
  static const Histogram::BucketBoundaries kBuckets = {
      1e-5, 1e-4, 2.5e-4, 1e-3, 2.5e-3, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 600};
  family.Add(labels, kBuckets).Observe(seconds);
}

int64_t ResidentBytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// The figures that are read when they are scraped.
class LoadGauges final : public prometheus::Collectable {
 public:
  explicit LoadGauges(std::function<Metrics::Load()> read) : read_(std::move(read)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    prometheus::Registry registry;
    const auto add = [&](const char* name, const char* help, int64_t value,
                         const prometheus::Labels& labels = {}) {
      auto& family = prometheus::BuildGauge().Name(name).Help(help).Register(registry);
      family.Add(labels).Set(static_cast<double>(value));
    };
    const Metrics::Load load = read_();
    add("stridewise_build_info", "The server's release.", 1, {{"version", Version()}});
    add("stridewise_memory_used_bytes", "Memory that live tensors take.", load.memory_used_bytes);
    add("stridewise_memory_overhead_bytes",
        "Memory that is set aside for the server and for messages.", load.memory_overhead_bytes);
    add("stridewise_memory_budget_bytes", "Memory that tensors and overhead may take.",
        load.memory_budget_bytes);
    add("stridewise_requests_in_flight", "Calls in progress.", load.calls);
    add("stridewise_workers_busy", "Programs that are being worked on.", load.busy_workers);
    add("stridewise_queue_depth", "Programs that wait for a worker.", load.queued);
    add("stridewise_campaigns_in_flight", "Fuzz, Check and Reduce calls in progress.",
        load.campaigns);
    add("stridewise_serving", "0 once the server is draining.", load.is_serving ? 1 : 0);
    add("process_resident_memory_bytes", "The process's resident memory.", ResidentBytes());
    const auto count = [&](const char* name, const char* help, int64_t value,
                           const prometheus::Labels& labels) {
      auto& family = prometheus::BuildCounter().Name(name).Help(help).Register(registry);
      family.Add(labels).Increment(static_cast<double>(value));
    };
    for (const Device* device : load.devices) {
      int number = 0;
      for (const CardLoad& card : device->cards()) {
        const prometheus::Labels labels = {{"device", device->name()},
                                           {"card", absl::StrCat(number++)}};
        add("stridewise_device_up", "0 once a GPU is lost.", card.is_lost ? 0 : 1, labels);
        add("stridewise_device_queued_runs", "Runs that a GPU has or that wait for it.",
            card.queued_runs, labels);
        add("stridewise_device_memory_used_bytes",
            "A GPU's memory that is in use or kept for reuse.", card.memory_bytes, labels);
        add("stridewise_device_memory_budget_bytes", "A GPU's memory that may be used.",
            card.budget_bytes, labels);
        add("stridewise_device_cached_kernels", "Kernels in a GPU's cache.", card.cached_kernels,
            labels);
        count("stridewise_device_runs_total", "Runs that a GPU has started.", card.runs, labels);
        count("stridewise_device_compiled_kernels_total", "Kernels that were compiled for a GPU.",
              card.compiled_kernels, labels);
      }
    }
    return registry.Collect();
  }

 private:
  std::function<Metrics::Load()> read_;
};

}  // namespace

struct Metrics::State {
  Family<Counter>& AddCounter(const char* name, const char* help) const {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry);
  }
  Family<Histogram>& AddHistogram(const char* name, const char* help) const {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry);
  }

  std::shared_ptr<LoadGauges> gauges;
  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();

  Family<Counter>& requests = AddCounter("stridewise_requests_total", "Calls that have ended.");
  Family<Counter>& programs =
      AddCounter("stridewise_programs_total", "Programs that were run or refused.");
  Family<Counter>& cache_lookups =
      AddCounter("stridewise_program_cache_lookups_total", "Lookups of compiled programs.");
  Family<Counter>& findings =
      AddCounter("stridewise_findings_total", "Distinct failures that campaigns reported.");
  Counter& fuzzed =
      AddCounter("stridewise_fuzzed_programs_total", "Programs that campaigns judged.").Add({});
  Counter& received =
      AddCounter("stridewise_received_bytes_total", "Bytes of tensors from clients.").Add({});
  Counter& sent = AddCounter("stridewise_sent_bytes_total", "Bytes of tensors to clients.").Add({});

  Family<Histogram>& request_time =
      AddHistogram("stridewise_request_duration_seconds", "Time from a call's start to its end.");
  Family<Histogram>& queue_time =
      AddHistogram("stridewise_queue_duration_seconds", "Time spent waiting for a worker.");
  Family<Histogram>& compile_time =
      AddHistogram("stridewise_compile_duration_seconds", "Time to plan and compile a program.");
  Family<Histogram>& run_time =
      AddHistogram("stridewise_run_duration_seconds", "Time to run a compiled program.");

  std::unique_ptr<prometheus::Exposer> exposer;
};

Metrics::Metrics(std::function<Load()> read_load) : state_(std::make_unique<State>()) {
  state_->gauges = std::make_shared<LoadGauges>(std::move(read_load));
}

Metrics::~Metrics() = default;

absl::StatusOr<int> Metrics::Expose(const std::string& address) {
  try {
    state_->exposer = std::make_unique<prometheus::Exposer>(address);
  } catch (const std::exception&) {
    return absl::UnavailableError(absl::StrCat("cannot serve metrics at ", address,
                                               ": the port is taken, or the host is not this one"));
  }
  state_->exposer->RegisterCollectable(state_->registry);
  state_->exposer->RegisterCollectable(state_->gauges);
  return state_->exposer->GetListeningPorts().front();
}

std::string Metrics::Page() const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(state_->registry->Collect()) +
         serializer.Serialize(state_->gauges->Collect());
}

void Metrics::CountRequest(const std::string& method, absl::StatusCode code, double seconds) {
  state_->requests.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}}).Increment();
  Observe(state_->request_time, {{"method", method}}, seconds);
}

void Metrics::CountProgram(absl::StatusCode code) {
  state_->programs.Add({{"code", absl::StatusCodeToString(code)}}).Increment();
}

void Metrics::CountCacheLookup(bool hit) {
  state_->cache_lookups.Add({{"result", hit ? "hit" : "miss"}}).Increment();
}

void Metrics::CountReceived(int64_t tensor_bytes) {
  state_->received.Increment(static_cast<double>(tensor_bytes));
}

void Metrics::CountSent(int64_t tensor_bytes) {
  state_->sent.Increment(static_cast<double>(tensor_bytes));
}

void Metrics::CountFuzzed(int64_t programs) {
  state_->fuzzed.Increment(static_cast<double>(programs));
}

void Metrics::CountFinding(const std::string& verdict) {
  state_->findings.Add({{"verdict", verdict}}).Increment();
}

void Metrics::ObserveQueue(double seconds) { Observe(state_->queue_time, {}, seconds); }

void Metrics::ObserveCompile(const std::string& device, double seconds) {
  Observe(state_->compile_time, {{"device", device}}, seconds);
}

void Metrics::ObserveRun(const std::string& device, double seconds) {
  Observe(state_->run_time, {{"device", device}}, seconds);
}

}  // namespace stridewise
