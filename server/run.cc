// The RPCs that run programs.
#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "core/program/sparse_inputs.h"
#include "server/delivery.h"
#include "server/handlers.h"
#include "server/program_wire.h"
#include "server/steps.h"
#include "server/stopwatch.h"

namespace stridewise {
namespace {

using NamedInputs = std::map<std::string, Tensor>;

constexpr int kMaxRepetitions = 100'000;
// Leaves room in a unary response for what describes the tensors.
constexpr int64_t kMaxUnaryBytes = wire::kMaxMessageBytes - wire::kChunkBytes;

absl::Status CheckRunRequest(const v1::RunRequest& request) {
  if (request.threads() < 0) return Invalid("the number of threads cannot be negative");
  if (request.sparse_outputs() && (request.keep() || request.delivery() == v1::DELIVERY_SUMMARY)) {
    return Invalid("sparse outputs can be neither kept nor summarized");
  }
  const v1::Repetitions& repetitions = request.repetitions();
  if (repetitions.min_runs() < 0 || repetitions.min_runs() > kMaxRepetitions) {
    return Invalid("a program can be repeated from 0 to ", kMaxRepetitions, " times");
  }
  if (!std::isfinite(repetitions.min_seconds()) || repetitions.min_seconds() < 0) {
    return Invalid("a program cannot be repeated for ", repetitions.min_seconds(), " seconds");
  }
  return absl::OkStatus();
}

// The inputs whose storage `program` writes, as views of `storages`.
NamedInputs MutatedInputs(const Program& program, absl::Span<const BufferPtr> storages) {
  std::set<int> written;
  for (const Node& node : program.nodes) {
    if (node.aliases) continue;
    for (const ValueId result : node.results) written.insert(program[result].storage);
  }
  NamedInputs mutated;
  for (size_t i = 0; i < program.inputs.size(); ++i) {
    const auto& [spec, value] = program.inputs[i];
    if (written.contains(program[value].storage)) {
      mutated[spec.name] = {spec.dtype, spec.layout, storages[i], spec.quantization};
    }
  }
  return mutated;
}

struct ReadyToRun {
  CompiledProgram compiled;
  std::vector<BufferPtr> inputs;
};

// Takes the steps of one call.
class Runner {
 public:
  Runner(Engine& engine, wire::Inbox& inbox, wire::Outbox& outbox, const StopToken& stop)
      : engine_(engine), inbox_(inbox), outbox_(outbox), memory_(inbox.allocator()), stop_(stop) {}

  absl::StatusOr<v1::RunResponse> Run(const v1::RunRequest& request) {
    v1::RunResponse response;
    const absl::Status status = Run(request, response);
    engine_.metrics.CountProgram(status.code());
    if (absl::IsResourceExhausted(status)) engine_.programs.DropThoseWithContents();
    RETURN_IF_ERROR(status);
    return response;
  }

  absl::StatusOr<v1::RunResponse> Take(const v1::RunStreamRequest& step) {
    if (step.has_run()) return Run(step.run());
    if (step.has_fetch()) return Fetch(step.fetch());
    RETURN_IF_ERROR(step.has_keep() ? Keep(step.keep()) : Release(step.release()));
    return v1::RunResponse();
  }

 private:
  absl::Status Run(const v1::RunRequest& request, v1::RunResponse& response) {
    RETURN_IF_ERROR(CheckRunRequest(request));
    RETURN_IF_ERROR(inbox_.Accept(request.chunks()));
    ASSIGN_OR_RETURN(*response.mutable_device(), engine_.devices.Resolve(request.device()));
    ASSIGN_OR_RETURN(Slots::Slot worker, engine_.TakeWorker(stop_));
    ASSIGN_OR_RETURN(const std::vector<SuppliedInput> supplied,
                     DecodeInputs(request.inputs(), inbox_));
    ASSIGN_OR_RETURN(const ReadyToRun ready, Prepare(request, supplied, response));
    absl::Status status = Finish(ready, supplied, request, worker, response);
    const auto is_resident = [&](const SuppliedInput& input) {
      return inbox_.NumberOf(input.tensor.buffer).has_value();
    };
    // A second try would repeat its writes.
    if (IsRetryable(status) && std::ranges::any_of(supplied, is_resident) &&
        !MutatedInputs(*ready.compiled.program, ready.inputs).empty()) {
      return {status.code(), status.message()};
    }
    return status;
  }

  absl::Status Finish(const ReadyToRun& ready, absl::Span<const SuppliedInput> supplied,
                      const v1::RunRequest& request, Slots::Slot& worker,
                      v1::RunResponse& response) {
    ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                     ExecuteAnywhere(ready, request, worker, response));
    NamedInputs mutated = MutatedInputs(*ready.compiled.program, ready.inputs);
    RETURN_IF_ERROR(UpdateResidents(mutated, supplied));
    if (!request.return_mutated_inputs()) mutated.clear();
    ASSIGN_OR_RETURN(const auto sparse, TakeSparse(ready, request.delivery(), outputs));
    RETURN_IF_ERROR(Return(std::move(outputs), mutated, request, response));
    for (const auto& [position, output] : sparse) *response.mutable_outputs(position) = output;
    return absl::OkStatus();
  }

  // Delivers the outputs that stayed sparse, and leaves empty tensors in their places.
  absl::StatusOr<std::map<int, v1::Output>> TakeSparse(const ReadyToRun& ready,
                                                       v1::Delivery delivery,
                                                       std::vector<Tensor>& outputs) {
    std::map<int, v1::Output> delivered;
    for (const auto& [output, input, transposed] : ready.compiled.executable->sparse_outputs()) {
      const SparseMatrix pattern =
          MatrixOf(ready.compiled.program->inputs[input].spec, ready.inputs[input]);
      ASSIGN_OR_RETURN(const SparseMatrix matrix,
                       WithValues(pattern, outputs[output], transposed, memory_));
      ASSIGN_OR_RETURN(delivered[output], Deliver(matrix, delivery, outbox_, memory_));
      ASSIGN_OR_RETURN(outputs[output], AllocateTensor(matrix.dtype, {0}, memory_));
    }
    return delivered;
  }

  absl::StatusOr<ReadyToRun> Prepare(const v1::RunRequest& request,
                                     absl::Span<const SuppliedInput> supplied,
                                     v1::RunResponse& response) {
    ASSIGN_OR_RETURN(const std::vector<SuppliedMatrix> matrices,
                     DecodeInputs(request.sparse_inputs(), inbox_, stop_));
    ASSIGN_OR_RETURN(const Device* device, engine_.devices.Get(response.device()));
    const InputOptions options{request.seed(), &memory_, &stop_, matrices, device->takes_entries()};
    Device* accelerator = IsAuto(request.device()) ? engine_.devices.Accelerator() : nullptr;
    std::string key = absl::StrCat(
        response.device(), accelerator ? " or " + accelerator->name() : "",
        request.sparse_outputs() ? " sparse\n" : "\n", CanonicalBytes(request.program()));
    CompiledProgram compiled = request.has_repetitions() ? CompiledProgram() : FindCompiled(key);
    if (compiled.program == nullptr) {
      ASSIGN_OR_RETURN(Program program, engine_.Decode(request.program(), memory_, stop_));
      program.keeps_outputs_sparse = request.sparse_outputs();
      const bool is_sparse = options.keeps_sparse && (!matrices.empty() || HasSparseInput(program));
      RETURN_IF_ERROR(is_sparse ? engine_.Admit(WithExpectedEntries(program, matrices), stop_)
                                : engine_.Admit(program, stop_));
      compiled.program = std::make_shared<Program>(std::move(program));
    }
    ASSIGN_OR_RETURN(BoundInputs bound, BindInputs(*compiled.program, supplied, options));
    if (bound.program) {
      // Inputs that alias, or their numbers of entries, make another program of the same text,
      // which has no place in the cache.
      bound.program->keeps_outputs_sparse = request.sparse_outputs();
      compiled.program = std::make_shared<Program>(*std::move(bound.program));
      RETURN_IF_ERROR(PlaceAndCompile(compiled, accelerator, request, response));
    } else if (compiled.executable == nullptr) {
      RETURN_IF_ERROR(PlaceAndCompile(compiled, accelerator, request, response));
      engine_.programs.Insert(std::move(key), compiled);
    }
    return ReadyToRun{std::move(compiled), std::move(bound.buffers)};
  }

  CompiledProgram FindCompiled(const std::string& key) {
    CompiledProgram compiled = engine_.programs.Find(key);
    engine_.metrics.CountCacheLookup(compiled.program != nullptr);
    return compiled;
  }

  // What `accelerator` cannot compile or has no room for goes to the device that `response` names.
  absl::Status PlaceAndCompile(CompiledProgram& compiled, Device* accelerator,
                               const v1::RunRequest& request, v1::RunResponse& response) {
    if (accelerator != nullptr) {
      ASSIGN_OR_RETURN(const GpuEstimate placement,
                       engine_.Place(*compiled.program, request.threads(), stop_));
      if (placement.prefers_gpu && Compile(compiled, accelerator->name(), response).ok()) {
        return absl::OkStatus();
      }
    }
    return Compile(compiled, response.device(), response);
  }

  absl::Status Compile(CompiledProgram& compiled, const std::string& name,
                       v1::RunResponse& response) {
    ASSIGN_OR_RETURN(Device * device, engine_.devices.Get(name));
    const Stopwatch compiling;
    absl::Status status = engine_.InCompileTime(stop_, [&](const StopToken& stop) -> absl::Status {
      ASSIGN_OR_RETURN(compiled.executable, device->Compile(*compiled.program, stop));
      return absl::OkStatus();
    });
    const double seconds = compiling.seconds();
    response.mutable_timings()->set_compile_seconds(response.timings().compile_seconds() + seconds);
    engine_.metrics.ObserveCompile(name, seconds);
    compiled.device = name;
    return status;
  }

  // A run on a GPU waits in that card's queue, and leaves its worker to others meanwhile.
  absl::StatusOr<std::vector<Tensor>> ExecuteAnywhere(const ReadyToRun& ready,
                                                      const v1::RunRequest& request,
                                                      Slots::Slot& worker,
                                                      v1::RunResponse& response) {
    const std::string fallback = response.device();
    CompiledProgram compiled = ready.compiled;
    if (engine_.devices.IsGpu(compiled.device)) {
      worker = nullptr;
      auto outputs = Execute(compiled, ready.inputs, request, response);
      // After a first run that ended, the inputs may have changed.
      const bool falls_back = absl::IsResourceExhausted(outputs.status()) &&
                              compiled.device != fallback && response.timings().run_seconds() == 0;
      if (!falls_back) RETURN_IF_ERROR(outputs.status());
      ASSIGN_OR_RETURN(worker, engine_.TakeWorker(stop_));
      if (!falls_back) return outputs;
      RETURN_IF_ERROR(Compile(compiled, fallback, response));
    }
    return Execute(compiled, ready.inputs, request, response);
  }

  // Returns the outputs of the last run.
  absl::StatusOr<std::vector<Tensor>> Execute(const CompiledProgram& compiled,
                                              absl::Span<const BufferPtr> inputs,
                                              const v1::RunRequest& request,
                                              v1::RunResponse& response) {
    const RunOptions options{request.threads(), &memory_, &stop_};
    response.set_device(compiled.device);
    v1::Timings& timings = *response.mutable_timings();
    RETURN_IF_ERROR(stop_.Check());
    const Stopwatch running;
    ASSIGN_OR_RETURN(std::vector<Tensor> outputs, compiled.executable->Run(inputs, options));
    timings.set_run_seconds(running.seconds());
    engine_.metrics.ObserveRun(compiled.device, timings.run_seconds());

    const v1::Repetitions& wanted = request.repetitions();
    if (wanted.min_runs() == 0 && wanted.min_seconds() == 0) return outputs;
    outputs.clear();
    double total = 0;
    return compiled.executable->Repeat(inputs, options, [&](double seconds) {
      timings.add_repetition_seconds(seconds);
      total += seconds;
      const int runs = timings.repetition_seconds_size();
      return runs < kMaxRepetitions && (runs < wanted.min_runs() || total < wanted.min_seconds());
    });
  }

  // A resident tensor that the program saw a copy of, in another layout, still gets its writes.
  absl::Status UpdateResidents(const NamedInputs& mutated,
                               absl::Span<const SuppliedInput> supplied) const {
    for (const auto& [name, tensor] : supplied) {
      const auto copy = mutated.find(name);
      if (copy == mutated.end() || copy->second.buffer == tensor.buffer) continue;
      if (inbox_.NumberOf(tensor.buffer))
        RETURN_IF_ERROR(CopyElements(copy->second, tensor, stop_));
    }
    return absl::OkStatus();
  }

  absl::Status Return(std::vector<Tensor> tensors, const NamedInputs& mutated,
                      const v1::RunRequest& request, v1::RunResponse& response) {
    const size_t outputs = tensors.size();
    for (const auto& [name, tensor] : mutated) tensors.push_back(tensor);
    ASSIGN_OR_RETURN(std::vector<v1::Output> delivered,
                     Deliver(tensors, request.delivery(), outbox_, memory_, stop_));
    for (size_t i = 0; request.keep() && i < tensors.size(); ++i) {
      ASSIGN_OR_RETURN(*delivered[i].mutable_resident(), MakeResident(tensors[i]));
    }
    auto next = delivered.begin();
    for (size_t i = 0; i < outputs; ++i) *response.add_outputs() = std::move(*next++);
    for (const auto& [name, tensor] : mutated) {
      (*response.mutable_mutated_inputs())[name] = std::move(*next++);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Tensor> MakeResident(const Tensor& tensor) {
    std::optional<int64_t> number = inbox_.NumberOf(tensor.buffer);
    if (!number) {
      number = outbox_.NewNumber();
      RETURN_IF_ERROR(inbox_.Keep(*number, tensor.buffer));
    }
    return wire::EncodeTensor(tensor, *number);
  }

  absl::StatusOr<v1::RunResponse> Fetch(const v1::Fetch& fetch) {
    ASSIGN_OR_RETURN(const Slots::Slot worker, engine_.TakeWorker(stop_));
    ASSIGN_OR_RETURN(const std::vector<Tensor> tensors, inbox_.Decode(fetch.tensors()));
    ASSIGN_OR_RETURN(std::vector<v1::Output> delivered,
                     Deliver(tensors, fetch.delivery(), outbox_, memory_, stop_));
    v1::RunResponse response;
    for (v1::Output& output : delivered) *response.add_outputs() = std::move(output);
    return response;
  }

  absl::Status Keep(const v1::Storages& kept) {
    for (const int64_t number : kept.storages()) {
      ASSIGN_OR_RETURN(BufferPtr buffer, inbox_.Storage(number));
      RETURN_IF_ERROR(inbox_.Keep(number, std::move(buffer)));
    }
    return absl::OkStatus();
  }

  absl::Status Release(const v1::Storages& released) {
    for (const int64_t number : released.storages()) {
      RETURN_IF_ERROR(inbox_.Storage(number).status());
    }
    for (const int64_t number : released.storages()) inbox_.Release(number);
    return absl::OkStatus();
  }

  Engine& engine_;
  wire::Inbox& inbox_;
  wire::Outbox& outbox_;
  Allocator& memory_;
  const StopToken& stop_;
};

}  // namespace

absl::StatusOr<v1::RunResponse> HandleRun(Engine& engine, const v1::RunRequest& request,
                                          PoolShare& memory, const StopToken& stop) {
  if (request.keep()) return Invalid("only a RunStream can keep tensors");
  engine.metrics.CountReceived(wire::BytesIn(request.chunks()));
  wire::Inbox inbox(wire::Side::kServer, memory);
  wire::Outbox outbox(wire::Side::kServer);
  ASSIGN_OR_RETURN(v1::RunResponse response, Runner(engine, inbox, outbox, stop).Run(request));
  const int64_t bytes = outbox.queued_bytes();
  if (bytes > kMaxUnaryBytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the outputs take ", bytes, " bytes, and Run returns at most ", kMaxUnaryBytes,
                     "; use RunStream, or ask for a summary"));
  }
  engine.metrics.CountSent(bytes);
  *response.mutable_chunks() = outbox.TakeAll();
  return response;
}

absl::Status HandleRunStream(Engine& engine, RunStream& stream, const StopToken& stop) {
  Runner runner(engine, stream.inbox(), stream.outbox(), stop);
  const auto take = [&](const v1::RunStreamRequest& step) -> absl::StatusOr<v1::RunStreamResponse> {
    v1::RunStreamResponse response;
    ASSIGN_OR_RETURN(*response.mutable_result(), runner.Take(step));
    return response;
  };
  return ServeSteps(stream, stop, take);
}

}  // namespace stridewise
