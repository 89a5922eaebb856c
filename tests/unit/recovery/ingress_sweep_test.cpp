#include <doctest/doctest.h>
#include <fmt/core.h>

#include <thread>

#include "cli/full_registry.hpp"
#include "core/runtime/control/pipeline_control.hpp"
#include "core/runtime/run.hpp"
#include "core/spec/planning.hpp"
#include "tests/unit/recovery/faulty_file_system.hpp"
#include "tests/unit/spec/scratch_folder.hpp"

namespace frun {
namespace {

constexpr const char* kFedSpec = R"(
sql: CREATE TABLE t (x INT NOT NULL) WITH ('append_only' = 'true'); CREATE VIEW v AS SELECT x FROM t;
connectors:
  - {view: v, transport: {name: file_output, config: {path: v.csv}}}
runtime: {workers: 1, quiet: true, state_dir: state, rejects: rejects.jsonl, snapshot_interval: 1ms}
)";

/// A pipeline that is fed only by requests. No port is opened.
class FedPipeline {
 public:
  using Client = std::function<void(PipelineControl&)>;

  FedPipeline() { folder_.write("pipeline.yaml", kFedSpec); }

  /// Runs until `client` has returned or been refused.
  void run(FaultyFileSystem& files, const Client& client) const {
    Spec spec = load_spec(folder_.path() / "pipeline.yaml", {}, {&full_registry()});
    const Plan plan = plan_pipeline(spec, Purpose::Run);
    PipelineControl control(spec.pipeline, full_registry());
    std::jthread thread;
    control.on_ready([&] {
      thread = std::jthread([&] {
        try {
          client(control);
        } catch (const Refusal& refusal) {
          CHECK(refusal.kind() >= Refusal::Kind::Unavailable);
        }
        control.stop();
      });
    });
    try {
      run_pipeline(spec.pipeline, plan, {}, control, files);
    } catch (const RunError& error) {
      CHECK_MESSAGE(std::string_view(error.what()).find("injected") != std::string_view::npos,
                    std::string(error.what()));
    }
  }

  std::string output(FaultyFileSystem& files) const {
    return files.contents(folder_.path() / "v.csv");
  }

 private:
  ScratchFolder folder_;
};

/// Returns the output that the request makes.
std::string send_pair(PipelineControl& control, int number) {
  const bool as_json = number % 2 == 0;
  const IngressResult result = *control.ingest_and_wait(
      {.table = "t",
       .format = as_json ? FormatChoice{"json"} : FormatChoice{"csv", {{"delimiter", ";"}}},
       .body = as_json ? fmt::format(R"({{"x":{0}}}{{"x":-{0}}})", number)
                       : fmt::format("{0}\n-{0}", number)},
      {});
  if (result.refusal) throw Refusal(*result.refusal);
  CHECK(result.rows == 2);
  return fmt::format("{0},1\n-{0},1\n", number);
}

void commit_and_wait(PipelineControl& control) {
  control.commit_transaction();
  while (control.status().transaction != TransactionState::None) {
    control.between_steps([](Circuit& /*circuit*/, const Plan& /*plan*/) {});
  }
}

/// Lets each change to a file in turn be the last before the power goes.
void sweep_crashes(const std::function<void(FaultyFileSystem&)>& run,
                   const std::function<void(FaultyFileSystem&)>& check) {
  for (size_t change = 0;; ++change) {
    CAPTURE(change);
    FaultyFileSystem files;
    files.fail_at(change, FaultyFileSystem::Fault::Crash);
    run(files);
    const bool has_crashed = files.heal();
    files.lose_power(true);
    check(files);
    if (has_crashed) continue;
    CHECK(change > 20);
    return;
  }
}

TEST_CASE("an acknowledged request survives a loss of power, and another is whole or absent") {
  const FedPipeline pipeline;
  std::string acknowledged;
  int number = 0;
  const auto run = [&](FaultyFileSystem& files) {
    acknowledged.clear();
    pipeline.run(files, [&](PipelineControl& control) {
      for (number = 1; number <= 4; ++number) acknowledged += send_pair(control, number);
    });
  };
  sweep_crashes(run, [&](FaultyFileSystem& files) {
    pipeline.run(files, [](PipelineControl& /*control*/) {});
    const std::string output = pipeline.output(files);
    if (output == acknowledged) return;
    REQUIRE(output == acknowledged + fmt::format("{0},1\n-{0},1\n", number));
  });
}

TEST_CASE("a transaction shows nothing until its commit, through any crash and restart") {
  const FedPipeline pipeline;
  std::string acknowledged;
  const auto run = [&](FaultyFileSystem& files) {
    acknowledged.clear();
    pipeline.run(files, [&](PipelineControl& control) {
      control.start_transaction();
      for (int number = 1; number <= 2; ++number) acknowledged += send_pair(control, number);
    });
    pipeline.run(files, [&](PipelineControl& control) { acknowledged += send_pair(control, 3); });
  };
  sweep_crashes(run, [&](FaultyFileSystem& files) {
    REQUIRE(pipeline.output(files).empty());
    pipeline.run(files, [](PipelineControl& control) {
      if (control.status().transaction == TransactionState::Open) commit_and_wait(control);
    });
    REQUIRE(pipeline.output(files) == acknowledged);
    pipeline.run(files, [](PipelineControl& control) {
      CHECK(control.status().transaction == TransactionState::None);
    });
    REQUIRE(pipeline.output(files) == acknowledged);
  });
}

}  // namespace
}  // namespace frun
