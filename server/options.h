// How a server is set up.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/device/device.h"

namespace stridewise {

inline constexpr const char* kDefaultAddress = "127.0.0.1:50051";
inline constexpr const char* kThisProgram = "/proc/self/exe";

// This release, such as "0.1.0".
const char* Version();

// A device that is made when it is first needed.
struct DeviceFactory {
  std::string name;
  std::function<absl::StatusOr<std::unique_ptr<Device>>()> make;
  // Set for a GPU device: a quick look for hardware, before "auto" loads any driver.
  std::function<bool()> sees_gpu;
};

// "cpu", "reference", "cuda" and "opencl". `threads` is the most that one run may use; 0 means one
// for each core. `device_memory_bytes` is the budget of each GPU; 0 means most of what it has.
std::vector<DeviceFactory> BuiltInDevices(int threads = 0, int64_t device_memory_bytes = 0);

struct ServerLimits {
  // For the tensors and messages of all calls, and the server itself: see overhead.h. 0 means three
  // quarters of the memory of the machine or container.
  int64_t memory_bytes = 0;
  // Calls in progress, each of which holds a thread that mostly sleeps. One more is refused.
  int calls = 256;
  // Programs that are worked on at once, while others wait; 0 means one for each core, or two.
  int workers = 0;
  // Fuzz and Check calls in progress. One more is refused. They take no workers from other calls.
  int campaigns = 16;
  // How long a stream waits for its client to send or take a message.
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(10);
  // Compiled programs that are kept for requests that repeat.
  int cached_programs = 256;
  // Programs that wait for a worker. One more is refused.
  int queued = 200;
  // How long a stream waits in the middle of a tensor. Each 64 KiB that passes earns a second back.
  std::chrono::milliseconds stall_timeout = std::chrono::minutes(1);
  // To parse a program, and again to compile it.
  std::chrono::milliseconds compile_time = std::chrono::minutes(10);
  // A Fuzz call then ends with the summary of what it has done.
  std::chrono::milliseconds campaign_time = std::chrono::hours(24);
  // Of one program. 0 means the most that can be had: the memory budget, and the language's limits.
  int64_t tensor_bytes = 0;
  int64_t text_bytes = 0;
  int64_t nodes = 0;
  int nesting = 0;
  int rank = 0;
};

// Paths of files, which are read again when they change. Those for TLS are PEM.
struct ServerSecurity {
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_client_ca;  // If set, clients need a certificate that it has signed.
  std::string token_file;     // If set, calls need one of its lines as their bearer token.
  // Whether the server may listen beyond loopback with none of them.
  bool allows_insecure = false;
};

struct ServerOptions {
  // "host:port", where port 0 picks a free one. Empty for a server that is only embedded.
  std::string listen;
  // The "host:port" of the HTTP server for /metrics. Empty for none.
  std::string metrics;
  ServerLimits limits;
  // "auto" is the first, or a GPU where that is quicker.
  std::vector<DeviceFactory> devices = BuiltInDevices();
  // The program whose copies run the devices under test. Its main calls RunIfTargetProcess.
  std::string target_program = kThisProgram;
  // What is logged to stderr: "debug" (every call), "info", "warning", "error" or "off".
  std::string log_level = "off";
  std::string log_format = "text";  // Or "json".
  ServerSecurity security;
  // The "host:port" of a second gRPC server for probes, with only health and no TLS. Empty for
  // none.
  std::string health;
  // How long Serve still takes calls after a signal, while those who route them learn of its
  // health.
  std::chrono::milliseconds drain_delay{};
};

}  // namespace stridewise
