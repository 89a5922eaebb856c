#include "core/runtime/fault_policy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/runtime/replicas/arriving_input.hpp"
#include "core/runtime/sql_errors.hpp"
#include "core/runtime/terminal_text.hpp"

namespace frun {
namespace {

constexpr size_t kHopelessRejects = 100;
constexpr size_t kRejectsWrittenAtOnce = 4096;

}  // namespace

FaultPolicy::FaultPolicy(const Pipeline& pipeline, RejectsFile& rejects)
    : pipeline_(pipeline), rejects_(rejects), starts_(pipeline.inputs.size()) {
  for (const InputConnector& input : pipeline.inputs) {
    if (!input.stop_on_error) continue;
    strict_inputs_.push_back(input.name);
    strict_inputs_.push_back(connector_of_sent_rows(pipeline.program.tables[input.table]));
  }
}

bool FaultPolicy::Step::has_faults() const {
  const auto has_rejects = [](const ChunkInput::Outcome& chunk) { return chunk.rejected() != 0; };
  return !report.rejects.empty() || !report.errors.empty() ||
         std::ranges::any_of(outcomes, has_rejects);
}

void FaultPolicy::review(const Step& step) {
  const size_t chunks = step.outcomes.size();
  size_t passed = 0;
  try {
    for (const ChunkInput::Outcome& chunk : step.outcomes) {
      ++passed;
      review_rejects(chunk.rejects);
      // A client hears of its bad records, and must not be able to stop the run with them.
      if (chunk.input < starts_.size()) review_start(chunk);
    }
    ++passed;
    review_rejects(step.report.rejects);
    review_errors(step.report.errors);
  } catch (const RunError&) {
    for (size_t chunk = 0; chunk < std::min(passed, chunks); ++chunk)
      write_bad_records(step, chunk);
    if (passed > chunks) rejects_.append(step.report.rejects);
    throw;
  }
}

uint64_t FaultPolicy::write_rejects(const Step& step) {
  const uint64_t before = rejects_.count();
  for (size_t chunk = 0; chunk < step.outcomes.size(); ++chunk) write_bad_records(step, chunk);
  rejects_.append(step.report.rejects);
  std::vector<Reject> skipped;
  for (const SqlError& error : step.report.errors) {
    // The delete of a skipped row has nothing to take back.
    if (error.weight <= 0) continue;
    Reject& reject = skipped.emplace_back(reject_for(error, pipeline_.program));
    if (error.weight > 1) reject.reason += fmt::format(" ({} equal rows)", error.weight);
  }
  rejects_.append(skipped);
  return rejects_.count() - before;
}

void FaultPolicy::write_bad_records(const Step& step, size_t chunk) {
  rejects_.append(step.outcomes[chunk].rejects);
  std::vector<Reject> some;
  step.chunks.find_unlisted(chunk, [&](Reject reject) {
    some.push_back(std::move(reject));
    if (some.size() == kRejectsWrittenAtOnce) rejects_.append(std::exchange(some, {}));
  });
  rejects_.append(some);
}

void FaultPolicy::review_rejects(const std::vector<Reject>& rejects) const {
  const auto fatal = std::find_if(rejects.begin(), rejects.end(), [this](const Reject& reject) {
    return reject.halts || std::ranges::count(strict_inputs_, reject.connector) != 0;
  });
  if (fatal == rejects.end()) return;
  throw RunError(fmt::format("connector {}: {}: {}{}", fatal->connector, fatal->position,
                             one_line(fatal->reason),
                             fatal->halts ? "" : "\n  hint: the connector has `on_error: stop`"));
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

void FaultPolicy::review_errors(const std::vector<SqlError>& errors) const {
  if (errors.empty() || pipeline_.settings.skip_sql_errors) return;
  throw RunError(
      describe(errors.front(), pipeline_.program) +
      (errors.front().fault == Fault::Overflow
           ? "\n  hint: CAST an operand to a wider type, such as BIGINT"
           : "") +
      "\n  hint: `runtime: {on_sql_error: skip}` sends such rows to the rejects instead");
}

}  // namespace frun
