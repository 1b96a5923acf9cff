// What each RPC does. Handlers block, run on the server's own threads, and know nothing of gRPC.
// A call's `memory` counts its request already.
#pragma once

#include "absl/status/statusor.h"
#include "core/status/stop.h"
#include "server/call_stream.h"
#include "server/engine.h"
#include "stridewise/v1/service.pb.h"

namespace stridewise {

using RunStream = CallStream<v1::RunStreamRequest, v1::RunStreamResponse>;
using JudgeStream = CallStream<v1::JudgeRequest, v1::JudgeResponse>;
using CheckStream = CallStream<v1::CheckRequest, v1::CheckResponse>;
using FuzzStream = CallStream<v1::FuzzRequest, v1::FuzzResponse>;
using ReduceStream = CallStream<v1::ReduceRequest, v1::ReduceResponse>;

// run.cc
absl::StatusOr<v1::RunResponse> HandleRun(Engine& engine, const v1::RunRequest& request,
                                          PoolShare& memory, const StopToken& stop);
absl::Status HandleRunStream(Engine& engine, RunStream& stream, const StopToken& stop);

// describing.cc
absl::StatusOr<v1::PlanResponse> HandlePlan(Engine& engine, const v1::PlanRequest& request,
                                            PoolShare& memory, const StopToken& stop);
absl::StatusOr<v1::DescribeResponse> HandleDescribe(Engine& engine,
                                                    const v1::DescribeRequest& request,
                                                    PoolShare& memory, const StopToken& stop);

// judging.cc
absl::Status HandleJudge(Engine& engine, JudgeStream& stream, const StopToken& stop);
absl::Status HandleCheck(Engine& engine, CheckStream& stream, const StopToken& stop);
absl::Status HandleReduce(Engine& engine, ReduceStream& stream, const StopToken& stop);

// fuzzing.cc
absl::Status HandleFuzz(Engine& engine, FuzzStream& stream, const StopToken& stop);
absl::StatusOr<v1::GenerateResponse> HandleGenerate(Engine& engine,
                                                    const v1::GenerateRequest& request,
                                                    PoolShare& memory, const StopToken& stop);

}  // namespace stridewise
