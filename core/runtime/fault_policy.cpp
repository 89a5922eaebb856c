#include "core/runtime/fault_policy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/runtime/sql_errors.hpp"

namespace frun {
namespace {

constexpr size_t kHopelessRejects = 100;

}  // namespace

FaultPolicy::FaultPolicy(const Pipeline& pipeline)
    : pipeline_(pipeline),
      rejects_(pipeline.settings.rejects_file, pipeline.secrets),
      starts_(pipeline.inputs.size()) {
  for (const InputConnector& input : pipeline.inputs) {
    if (input.stop_on_error) strict_inputs_.push_back(input.name);
  }
}

void FaultPolicy::review(const std::vector<ChunkInput::Outcome>& chunks, const StepReport& report) {
  for (const ChunkInput::Outcome& chunk : chunks) {
    reject(chunk.rejects);
    review_start(chunk);
  }
  reject(report.rejects);
  review_errors(report.errors);
}

void FaultPolicy::reject(const std::vector<Reject>& rejects) {
  const auto fatal = std::find_if(rejects.begin(), rejects.end(), [this](const Reject& reject) {
    return std::count(strict_inputs_.begin(), strict_inputs_.end(), reject.connector) != 0;
  });
  rejects_.append(rejects);
  if (fatal == rejects.end()) return;
  throw RunError(fmt::format("connector {}: {}: {}\n  hint: the connector has `on_error: stop`",
                             fatal->connector, fatal->position, one_line(fatal->reason)));
}

void FaultPolicy::review_start(const ChunkInput::Outcome& chunk) {
  Start& start = starts_[chunk.input];
  if (start.has_good_record) return;
  if (start.rejects == 0 && chunk.leading_rejects != 0)
    start.first_reason = chunk.rejects[0].reason;
  start.rejects += chunk.leading_rejects;
  start.has_good_record = chunk.rows != 0;
  if (start.rejects < kHopelessRejects) return;
  throw RunError(fmt::format(
      "connector {}: its first {} records were all rejected\n  likely cause: {}\n"
      "  hint: check the connector's format and the table's columns",
      pipeline_.inputs[chunk.input].name, kHopelessRejects, one_line(start.first_reason)));
}

void FaultPolicy::review_errors(const std::vector<SqlError>& errors) {
  if (errors.empty()) return;
  if (!pipeline_.settings.skip_sql_errors) {
    throw RunError(
        describe(errors.front(), pipeline_.program) +
        "\n  hint: `runtime: {on_sql_error: skip}` sends such rows to the rejects instead");
  }
  std::vector<Reject> rejects;
  for (const SqlError& error : errors) {
    // The delete of a skipped row has nothing to take back.
    if (error.weight <= 0) continue;
    Reject& reject = rejects.emplace_back(reject_for(error, pipeline_.program));
    if (error.weight > 1) reject.reason += fmt::format(" ({} equal rows)", error.weight);
  }
  rejects_.append(rejects);
}

}  // namespace frun
