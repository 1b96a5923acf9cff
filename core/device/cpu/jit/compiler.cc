#include "core/device/cpu/jit/compiler.h"

#include <atomic>
#include <mutex>
#include <string>
#include <utility>

#include "core/device/cpu/jit/emit.h"
#include "core/status/macros.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/TargetSelect.h"

namespace stridewise {
namespace {

absl::Status ToStatus(llvm::Error error) {
  if (!error) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("LLVM failed: ", llvm::toString(std::move(error))));
}

template <typename T>
absl::StatusOr<T> ToStatusOr(llvm::Expected<T> expected) {
  if (!expected) return ToStatus(expected.takeError());
  return std::move(*expected);
}

absl::Status Verify(const llvm::Module& module) {
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (!llvm::verifyModule(module, &stream)) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("the generated code is malformed: ", faults));
}

}  // namespace

struct Compiler::Engine {
  explicit Engine(llvm::orc::JITTargetMachineBuilder builder) : target(std::move(builder)) {}

  // A target machine serves one thread at a time, and is slow to make.
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> ToObject(llvm::Module& module) {
    std::unique_lock lock(mutex);
    if (idle_machines.empty()) {
      ASSIGN_OR_RETURN(auto machine, ToStatusOr(target.createTargetMachine()));
      idle_machines.push_back(std::move(machine));
    }
    std::unique_ptr<llvm::TargetMachine> machine = std::move(idle_machines.back());
    idle_machines.pop_back();
    lock.unlock();
    auto object = ToStatusOr(llvm::orc::SimpleCompiler(*machine)(module));
    lock.lock();
    idle_machines.push_back(std::move(machine));
    return object;
  }

  Host host;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::atomic<int64_t> next_name = 0;
  std::mutex mutex;  // Guards the rest.
  llvm::orc::JITTargetMachineBuilder target;
  std::vector<std::unique_ptr<llvm::TargetMachine>> idle_machines;
};

absl::StatusOr<Compiler> Compiler::ForHost() {
  static const bool kHasTarget =
      !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter();
  if (!kHasTarget) return absl::UnimplementedError("LLVM cannot generate code for this processor");
  ASSIGN_OR_RETURN(auto target, ToStatusOr(llvm::orc::JITTargetMachineBuilder::detectHost()));
  target.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less)
      .setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small);
  auto engine = std::make_shared<Engine>(target);
  const std::vector<std::string>& features = target.getFeatures().getFeatures();
  const bool has_fma = llvm::is_contained(features, "+fma");
  const bool is_wide = has_fma && llvm::is_contained(features, "+avx2");
  engine->host = {target.getCPU(), is_wide ? 32 : 16, has_fma};
  ASSIGN_OR_RETURN(
      engine->jit,
      ToStatusOr(llvm::orc::LLJITBuilder().setJITTargetMachineBuilder(std::move(target)).create()));
  return Compiler(std::move(engine));
}

const Host& Compiler::host() const { return engine_->host; }

absl::StatusOr<std::vector<CompiledKernel>> Compiler::Compile(
    absl::Span<const KernelCode* const> kernels) const {
  llvm::orc::LLJIT& jit = *engine_->jit;
  llvm::LLVMContext context;
  llvm::Module module("kernels", context);
  module.setDataLayout(jit.getDataLayout());
  module.setTargetTriple(jit.getTargetTriple().str());
  std::vector<std::string> names;
  for (const KernelCode* kernel : kernels) {
    names.push_back(absl::StrCat("kernel", engine_->next_name++));
    EmitKernel(*kernel, engine_->host, names.back(), module);
  }
  RETURN_IF_ERROR(Verify(module));
  ASSIGN_OR_RETURN(auto object, engine_->ToObject(module));

  llvm::orc::ResourceTrackerSP tracker = jit.getMainJITDylib().createResourceTracker();
  const std::shared_ptr<const void> owner(nullptr, [engine = engine_, tracker](auto) mutable {
    llvm::consumeError(std::exchange(tracker, nullptr)->remove());
    engine->jit->getExecutionSession().getSymbolStringPool()->clearDeadEntries();
  });
  RETURN_IF_ERROR(ToStatus(jit.addObjectFile(tracker, std::move(object))));
  std::vector<CompiledKernel> compiled;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const llvm::orc::ExecutorAddr address, ToStatusOr(jit.lookup(name)));
    compiled.push_back({address.toPtr<KernelFunction>(), owner});
  }
  return compiled;
}

}  // namespace stridewise
