// A child process that takes lines on its standard input, and marks those that it answers with.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/status/stop.h"

namespace stridewise::cli {

inline constexpr absl::string_view kMessageMarker = "@stridewise ";

// Not thread-safe. Destroying it kills the process and its group.
class LineProcess {
 public:
  // `words[0]` is looked up in PATH. The child gets our environment, and glibc's heap checks.
  static absl::StatusOr<std::unique_ptr<LineProcess>> Start(std::vector<std::string> words);

  LineProcess(const LineProcess&) = delete;
  LineProcess& operator=(const LineProcess&) = delete;
  ~LineProcess();

  // Never blocks: the line is written while Receive waits.
  void Send(std::string line);

  // What follows the marker on the next line that has one. UNAVAILABLE, with the way in which it
  // died, if the process ends first; DATA_LOSS if the line is endless; else the error of `stop`.
  absl::StatusOr<std::string> Receive(const StopToken& stop);

  // Whether the process lives, and has said nothing that was not received.
  bool IsIdle();

  // The end of all else that it has printed since the last Send.
  const std::string& printed() const { return printed_; }

  int64_t ResidentBytes() const;

 private:
  // Owns a file descriptor.
  class End {
   public:
    End() = default;
    End(const End&) = delete;
    End& operator=(const End&) = delete;
    ~End() { Reset(); }

    int get() const { return descriptor_; }
    void Reset(int descriptor = -1);

   private:
    int descriptor_ = -1;
  };

  LineProcess() = default;

  // Moves what bytes can be moved, waiting at most this long. Returns whether there were any.
  bool Pump(int milliseconds);
  void TakeOutput(absl::string_view bytes);
  void NotePrinted(absl::string_view bytes);
  std::optional<std::string> Death() const;

  pid_t pid_ = 0;
  End input_;
  End their_input_;  // Holding this open spares us SIGPIPE.
  End output_;
  End errors_;

  std::string unsent_;
  size_t sent_ = 0;
  std::string line_;  // The unfinished line of the output, from after its marker if it has one.
  bool marked_ = false;
  std::deque<std::string> messages_;
  std::string printed_;
};

}  // namespace stridewise::cli
