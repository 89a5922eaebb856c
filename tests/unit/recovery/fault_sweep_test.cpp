#include <doctest/doctest.h>
#include <fmt/core.h>

#include "cli/full_registry.hpp"
#include "core/data/error.hpp"
#include "core/runtime/control/pipeline_control.hpp"
#include "core/runtime/run.hpp"
#include "core/spec/planning.hpp"
#include "tests/unit/recovery/faulty_file_system.hpp"
#include "tests/unit/spec/scratch_folder.hpp"

namespace frun {
namespace {

using DiskFault = FaultyFileSystem::Fault;

/// One input is read again after a crash, and one is replayed from the journal.
constexpr const char* kSweptSpec = R"(
sql: |
  CREATE TABLE t (k INT, x INT);
  CREATE TABLE g (k INT);
  CREATE VIEW sums AS SELECT k, SUM(x) AS total FROM t JOIN g USING (k) GROUP BY k;
  CREATE VIEW copied AS SELECT x FROM t;
connectors:
  - {table: t, transport: {name: file_input, config: {path: t.csv}}, max_batch_size: 3}
  - table: g
    transport: {name: datagen, config: {plan: [{limit: 6}], transaction_size: 2}}
  - {view: sums, transport: {name: file_output, config: {path: sums.jsonl}}}
  - {view: copied, transport: {name: file_output, config: {path: copied.csv}}}
runtime: {once: true, workers: 1, state_dir: state, rejects: rejects.jsonl, snapshot_interval: 1ms}
)";

class SweptPipeline {
 public:
  SweptPipeline() : spec_path_(folder_.path() / "pipeline.yaml") {
    folder_.write(spec_path_, kSweptSpec);
  }

  void write_input(int records) {
    std::string text = "x,k\n";
    for (int x = 0; x < records; ++x)
      text += x % 11 == 7 ? "bad,1\n" : fmt::format("{},{}\n", x, x % 5);
    folder_.write("t.csv", text);
  }

  /// False if an injected fault ended it.
  bool run(FaultyFileSystem& files) const {
    Spec spec = load_spec(spec_path_, {}, {&full_registry()});
    const Plan plan = plan_pipeline(spec, Purpose::Run);
    try {
      PipelineControl control(spec.pipeline, full_registry());
      run_pipeline(spec.pipeline, plan, {}, control, files);
      return true;
    } catch (const RunError& error) {
      REQUIRE_MESSAGE(
          std::string_view(error.what()).find("injected fault") != std::string_view::npos,
          std::string(error.what()));
      return false;
    }
  }

  std::string outputs(FaultyFileSystem& files) const {
    std::string all;
    for (const char* name : {"sums.jsonl", "copied.csv", "rejects.jsonl"}) {
      all += files.contents(spec_path_.parent_path() / name) + '\n';
    }
    return all;
  }

 private:
  ScratchFolder folder_;
  std::filesystem::path spec_path_;
};

enum class Aftermath : uint8_t { Nothing, BytesLost, BytesAndNamesLost };

/// Lets each change to a file fail in turn, in a run that begins as `prepare` leaves the files.
void sweep(DiskFault fault, Aftermath aftermath,
           const std::function<void(SweptPipeline&, FaultyFileSystem&)>& prepare) {
  SweptPipeline pipeline;
  FaultyFileSystem sound;
  prepare(pipeline, sound);
  REQUIRE(pipeline.run(sound));
  const std::string expected = pipeline.outputs(sound);
  REQUIRE(expected.find("bad,1") != std::string::npos);

  for (size_t change = 0;; ++change) {
    CAPTURE(change);
    FaultyFileSystem files;
    prepare(pipeline, files);
    files.fail_at(change, fault);
    const bool succeeded = pipeline.run(files);
    const bool has_failed = files.heal();
    REQUIRE(succeeded != has_failed);
    if (aftermath != Aftermath::Nothing)
      files.lose_power(aftermath == Aftermath::BytesAndNamesLost);
    if (!succeeded) REQUIRE(pipeline.run(files));
    REQUIRE(pipeline.outputs(files) == expected);
    if (succeeded) {
      CHECK(change > 20);
      return;
    }
  }
}

void start_empty(SweptPipeline& pipeline, FaultyFileSystem& /*files*/) { pipeline.write_input(12); }

/// Leaves a snapshot to restore, and the journal of a crashed run to replay.
void start_after_crash(SweptPipeline& pipeline, FaultyFileSystem& files) {
  pipeline.write_input(9);
  REQUIRE(pipeline.run(files));
  pipeline.write_input(21);
  files.fail_at(14, DiskFault::Crash);
  REQUIRE(!pipeline.run(files));
  files.heal();
}

TEST_CASE("nothing is lost or repeated when any write, sync or rename fails") {
  sweep(DiskFault::Once, Aftermath::Nothing, start_empty);
  sweep(DiskFault::Once, Aftermath::BytesAndNamesLost, start_empty);
}

TEST_CASE("nothing is lost or repeated when the disk fills up") {
  sweep(DiskFault::DiskFull, Aftermath::Nothing, start_empty);
}

TEST_CASE("nothing is lost or repeated when the process or the power goes at any moment") {
  for (const auto aftermath :
       {Aftermath::Nothing, Aftermath::BytesLost, Aftermath::BytesAndNamesLost}) {
    CAPTURE(aftermath);
    sweep(DiskFault::Crash, aftermath, start_empty);
  }
}

TEST_CASE("nothing is lost or repeated when recovery itself fails") {
  sweep(DiskFault::DiskFull, Aftermath::Nothing, start_after_crash);
  sweep(DiskFault::Crash, Aftermath::BytesAndNamesLost, start_after_crash);
}

}  // namespace
}  // namespace frun
