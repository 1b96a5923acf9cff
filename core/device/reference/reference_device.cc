#include "core/device/reference/reference_device.h"

#include <utility>

#include "core/reference/interpreter.h"

namespace stridewise {
namespace {

class InterpretedProgram final : public Executable {
 public:
  explicit InterpretedProgram(Program program) : program_(std::move(program)) {}

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const BufferPtr> inputs,
                                          const RunOptions& options) const override {
    return Interpret(program_, inputs, *options.allocator, *options.stop);
  }

 private:
  Program program_;
};

class ReferenceDevice final : public Device {
 public:
  std::string name() const override { return "reference"; }
  std::string description() const override { return "plain interpreter, one thread"; }

  absl::StatusOr<std::shared_ptr<const Executable>> Compile(const Program& program,
                                                            const StopToken& /*stop*/) override {
    return std::make_shared<InterpretedProgram>(program);
  }
};

}  // namespace

std::unique_ptr<Device> MakeReferenceDevice() { return std::make_unique<ReferenceDevice>(); }

}  // namespace stridewise
