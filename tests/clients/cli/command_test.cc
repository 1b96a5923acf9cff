// Runs the built command as a user does.

#include <sys/wait.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/files/tensor_file.h"
#include "nlohmann/json.hpp"
#include "server/server.h"
#include "server/target_process.h"
#include "tests/core/files/scratch_folder.h"
#include "tests/status_matchers.h"

namespace stridewise {
namespace {

using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::StartsWith;

// Never runs anything, so that every program is a finding.
class RefusingDevice final : public Device {
 public:
  std::string name() const override { return "refusing"; }
  std::string description() const override { return "compiles nothing"; }
  absl::StatusOr<std::shared_ptr<const Executable>> Compile(const Program& /*program*/,
                                                            const StopToken& /*stop*/) override {
    return absl::InternalError("out of ``` registers");
  }
};

std::vector<DeviceFactory> DevicesWithARefusingOne() {
  std::vector<DeviceFactory> devices = BuiltInDevices();
  devices.push_back({"refusing", [] { return std::make_unique<RefusingDevice>(); }});
  return devices;
}

struct Ran {
  int status = 0;
  std::string out;
  std::string err;

  std::vector<Json> Lines() const {
    std::vector<Json> lines;
    for (const absl::string_view line : absl::StrSplit(out, '\n', absl::SkipEmpty())) {
      lines.push_back(Json::parse(line.begin(), line.end()));
    }
    return lines;
  }
};

class CommandTest : public testing::Test {
 protected:
  CommandTest() {
    folder_.Write("double.sw", "x = input(f32, [2], data=[0.1, nan])\nreturn x * 2\n");
    folder_.Write("typo.sw", "x = input(f32, [2])\nreturn x.rleu()\n");
  }

  // In the scratch folder, where `sw` is the command.
  Ran Shell(const std::string& script) const {
    const std::string line = absl::StrCat(
        "cd '", folder_.path(), "' && unset STRIDEWISE_SERVER && SW='", STRIDEWISE_COMMAND,
        "' && sw() { \"$SW\" \"$@\"; } && { ", script, "; } >stdout 2>stderr");
    // NOLINTNEXTLINE(cert-env33-c,concurrency-mt-unsafe): a shell is how users run it.
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), folder_.Read("stdout"), folder_.Read("stderr")};
  }

  ScratchFolder folder_;
};

TEST_F(CommandTest, RunPrintsExactJson) {
  folder_.Write("a \"b\".sw",
                "n = input(i64, [1, 2], data=[9007199254740993, -1])\n"
                "return input(f16, [3], data=[0.1, -inf, 2]), n.T, n > 0");
  const Ran ran = Shell("sw run --json 'a \"b\".sw'");
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(
      ran.out,
      R"({"file": "a \"b\".sw", "outputs": [)"
      R"({"dtype": "f16", "shape": [3], "strides": [1], "data": [0.1, "-inf", 2.0]}, )"
      R"({"dtype": "i64", "shape": [2, 1], "strides": [1, 2], "data": [9007199254740993, -1]}, )"
      R"({"dtype": "bool", "shape": [1, 2], "strides": [2, 1], "data": [true, false]}]})"
      "\n");
}

TEST_F(CommandTest, RunPrintsForAPersonAndReadsStandardInput) {
  EXPECT_EQ(Shell("sw run - < double.sw").out, "output 0: f32[2]\n[0.2000,    nan]\n");
}

TEST_F(CommandTest, ARefusedFileDoesNotStopTheRest) {
  const Ran ran = Shell("sw run --json typo.sw missing.sw double.sw");
  EXPECT_EQ(ran.status, 1);
  std::vector<Json> lines = ran.Lines();
  ASSERT_THAT(lines, SizeIs(3));
  EXPECT_EQ(lines[0]["error"]["code"], "INVALID_ARGUMENT");
  EXPECT_THAT(lines[0]["error"]["message"].get<std::string>(), StartsWith("typo.sw:2:10: "));
  EXPECT_EQ(lines[1]["error"]["code"], "NOT_FOUND");
  EXPECT_EQ(lines[2]["outputs"][0]["data"], Json({0.2, "nan"}));
}

TEST_F(CommandTest, OutputFilesServeAsInputs) {
  folder_.Write("half.sw", "x = input(bf16, [2], data=[1, 3])\nreturn x / 2");
  for (const auto& [format, file] :
       {std::pair("npy", "half.0.npy"), std::pair("safetensors", "half.safetensors")}) {
    const Ran ran = Shell(absl::StrCat("sw run half.sw --output-dir a/b --format ", format,
                                       " >log && sw run --json --input x=a/b/", file, " half.sw"));
    ASSERT_EQ(ran.status, 0) << ran.err;
    EXPECT_EQ(ran.Lines().at(0)["outputs"][0]["data"], Json({0.25, 0.75}));
  }
}

TEST_F(CommandTest, QuantizedTensorsKeepTheirScaleThroughFiles) {
  folder_.Write("q.sw",
                "x = input(qi8, [2], scale=0.1, zero_point=-3, data=[-2, 7])\nreturn x + x");
  for (const auto& [format, file] :
       {std::pair("npy", "q.0.npy"), std::pair("safetensors", "q.safetensors")}) {
    const Ran ran = Shell(absl::StrCat("sw run q.sw --output-dir . --format ", format,
                                       " >log && sw judge q.sw --outputs ", file,
                                       " >log && sw run --json q.sw --input x=", file));
    ASSERT_EQ(ran.status, 0) << ran.err << folder_.Read("log");
    EXPECT_EQ(ran.Lines().at(0)["outputs"][0],
              Json::parse(R"({"dtype": "qi8", "shape": [2], "strides": [1],
        "scale": 0.1, "zero_point": -3, "data": [1, 37]})"));
  }
  folder_.Write("other.sw", "x = input(qi8, [2], scale=0.2, zero_point=-3)\nreturn x");
  EXPECT_THAT(Shell("sw run other.sw --input x=q.safetensors").err,
              HasSubstr("but was given scale=0.1"));
}

TEST_F(CommandTest, GivesMutatedInputsAndSummaries) {
  folder_.Write("a.sw", "x = input(u8, [9], data=range(48, 57))\nx += 1\nreturn ()");
  Json summary = Shell("sw run --json --mutated --summary a.sw")
                     .Lines()
                     .at(0)["mutated_inputs"]["x"]["summary"];
  EXPECT_EQ(summary["crc32"], "cbf43926");  // CRC-32's check value, of "123456789".
  EXPECT_EQ(summary["mean"], 53);
  ASSERT_EQ(Shell("sw run --mutated --output-dir . a.sw").status, 0);
  ASSERT_OK_AND_ASSIGN(const TensorFile file, TensorFile::Open(folder_ / "a.safetensors"));
  EXPECT_THAT(file.Names(), testing::ElementsAre("input.x"));
}

TEST_F(CommandTest, TheSeedDecidesDrawnInputs) {
  folder_.Write("a.sw", "return input(f64, [2])");
  EXPECT_EQ(Shell("sw run --json a.sw --seed 7").out, Shell("sw run --json a.sw --seed 7").out);
  EXPECT_NE(Shell("sw run --json a.sw --seed 7").out, Shell("sw run --json a.sw --seed 8").out);
}

TEST_F(CommandTest, WrongUsageGivesStatusTwoAndTheCause) {
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "Usage"},
           {"rnu double.sw", "did you mean 'run'?"},
           {"run", "FILE is required"},
           {"run double.sw --seed -1", "not a whole number"},
           {"run double.sw --input x.npy", "NAME=FILE"},
           {"run double.sw --format npy", "--output-dir"},
           {"run double.sw a/double.sw --output-dir out", "overwrite"},
           {"run double.sw --device cpus", "there is no device 'cpus'"},
           {"run double.sw >/dev/full", "cannot write"},
           {"fuzz --target reference --duration soon", "10m"},
           {"fuzz --target reference --ops frobnicate", "frobnicate"},
           {"fuzz double.sw --target reference", "templates"},
           {"check double.sw --target jax", "not supported yet"},
           {"check double.sw --target cpus", "there is no target 'cpus'"},
           {"describe sofmax", "did you mean 'softmax'?"},
       }) {
    const Ran ran = Shell("sw " + arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(cause)) << arguments;
  }
}

TEST_F(CommandTest, TalksToAServerUntilItIsGone) {
  const Ran ran = Shell(
      "\"$SW\" serve --listen 127.0.0.1:0 --memory 1MiB 2>log & server=$!; "
      "for _ in $(seq 600); do grep -q '127.0.0.1:' log && break; sleep 0.1; done; "
      "export STRIDEWISE_SERVER=$(grep -o '127.0.0.1:[0-9]*' log | head -1); "
      "sw describe --json; kill $server; wait $server && sw run double.sw");
  EXPECT_EQ(ran.Lines().at(0)["limits"]["memory_bytes"], 1 << 20);
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("cannot talk to the server at 127.0.0.1:"));
}

TEST_F(CommandTest, PlansAndTimes) {
  folder_.Write("a.sw", "x = input(f32, [64, 16])\nreturn (x * x).sum(1)");
  Json plan = Shell("sw plan --json a.sw").Lines().at(0);
  EXPECT_EQ(plan["placement"], "cpu");
  EXPECT_EQ(plan["kernels"][0]["ops"], Json({"mul", "sum"}));
  EXPECT_GE(plan["peak_bytes"], 4 * 64 * 17);
  Json times = Shell("sw bench --json a.sw --runs 3 --min-time 1ms").Lines().at(0);
  EXPECT_GE(times["runs"], 3);
  EXPECT_GT(times["first_ms"], 0);
  EXPECT_LE(times["min_ms"], times["median_ms"]);
}

TEST_F(CommandTest, GeneratedProgramsPassACheck) {
  const Ran ran = Shell("sw gen --programs 5 --out g >log && sw check --json g/*.sw --target cpu");
  EXPECT_EQ(ran.status, 0) << ran.err;
  ASSERT_THAT(ran.Lines(), SizeIs(5));
  for (Json line : ran.Lines()) EXPECT_EQ(line["verdict"], "pass") << line;
}

TEST_F(CommandTest, GeneratedTensorsKeepToTheGivenLimits) {
  const Ran ran = Shell(
      "sw gen --programs 20 --max-rank 1 --max-elements 3 --out g >log && sw run --json g/*.sw");
  ASSERT_THAT(ran.Lines(), SizeIs(20)) << ran.err;
  for (Json line : ran.Lines()) {
    for (Json output : line["outputs"]) {
      EXPECT_LE(output["shape"].size(), 1) << line;
      EXPECT_LE(output["data"].size(), 3) << line;
    }
  }
}

TEST_F(CommandTest, JudgesOutputsFromFiles) {
  folder_.Write("triple.sw", "x = input(f32, [2], data=[0.1, nan])\nreturn x * 3\n");
  ASSERT_EQ(Shell("sw run double.sw --output-dir .").status, 0);
  EXPECT_THAT(Shell("sw judge double.sw --outputs double.safetensors").out,
              StartsWith("double.sw: pass"));
  const Ran ran = Shell("sw judge --json triple.sw --outputs double.safetensors");
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.Lines().at(0)["verdict"], "wrong_result");
  EXPECT_EQ(ran.Lines().at(0)["first_bad"]["index"], Json::array({0}));
}

TEST_F(CommandTest, KeepsFindingsThatReplay) {
  ASSERT_OK_AND_ASSIGN(
      const std::unique_ptr<Server> server,
      Server::Start({.listen = "127.0.0.1:0", .devices = DevicesWithARefusingOne()}));
  const std::string fuzz = "sw --server " + server->address() + " fuzz --json --programs 1 ";
  const Ran first = Shell(fuzz + "--target refusing");
  EXPECT_EQ(first.status, 1) << first.err;
  std::vector<Json> lines = first.Lines();
  ASSERT_THAT(lines, SizeIs(2));
  EXPECT_EQ(lines[1]["summary"]["findings"], 1);
  const std::string folder = lines[0]["finding"]["dir"];
  EXPECT_EQ(lines[0]["finding"]["program"], folder_.Read(folder + "/program.sw"));
  EXPECT_THAT(folder_.Read(folder + "/report.md"),
              AllOf(HasSubstr("format 1"), HasSubstr("out of ``` registers\n``````\n")));

  const Ran again = Shell(fuzz + "--target refusing --known findings");
  EXPECT_EQ(again.status, 0);
  EXPECT_EQ(again.Lines().at(0)["known"]["status"], "still_failing");
  EXPECT_EQ(Shell(fuzz + "--target reference --known findings").Lines().at(0)["known"]["status"],
            "fixed");
}

TEST_F(CommandTest, AnInterruptedCampaignSaysHowFarItGot) {
  const Ran ran = Shell(
      "\"$SW\" fuzz --json --target reference --duration 2m 2>log & fuzz=$!; "
      "for _ in $(seq 600); do grep -q '] [1-9]' log && break; sleep 0.1; done; "
      "kill -INT $fuzz; wait $fuzz");
  EXPECT_EQ(ran.status, 130);
  EXPECT_GT(ran.Lines().at(0)["summary"]["programs"], 0);
}

TEST_F(CommandTest, EveryExampleRuns) {
  const Ran ran = Shell("sw run --json --summary '" STRIDEWISE_EXAMPLES "'/*.sw");
  EXPECT_EQ(ran.status, 0) << ran.out;
}

}  // namespace
}  // namespace stridewise

int main(int argc, char** argv) {
  const auto devices = stridewise::DevicesWithARefusingOne();
  if (const auto code = stridewise::RunIfTargetProcess(argc, argv, devices)) return *code;
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
