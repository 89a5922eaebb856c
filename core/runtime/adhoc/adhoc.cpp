#include "core/runtime/adhoc/adhoc.hpp"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include "core/connector/registry.hpp"
#include "core/data/memory.hpp"
#include "core/runtime/adhoc/evaluation.hpp"
#include "core/runtime/control/pipeline_control.hpp"
#include "core/runtime/terminal_text.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {
namespace {

/// An INSERT is one request, which one step takes whole.
constexpr size_t kMaxInsertedBytes = size_t{256} << 20;

}  // namespace

Answer AdhocQueries::run(std::string sql, std::string_view format, const std::stop_token& stop) {
  const std::vector<AdhocStatement> statements =
      plan_adhoc(std::move(sql), pipeline_.program, control_.plan());
  bool has_inserted = false;
  try {
    uint64_t count = 0;
    for (const AdhocStatement& statement : statements) {
      if (!statement.insert_into) {
        return {statement.schema(), evaluate(statement, stop), output_format(format)};
      }
      count = insert(statement, stop);
      has_inserted = has_inserted || count != 0;
    }
    return {{{"count", {TypeId::BigInt}, false}},
            {single_row({static_cast<int64_t>(count)})},
            output_format(format)};
  } catch (const Refusal& refusal) {
    // Clients send again what was refused as unavailable, which would insert those rows twice.
    if (!has_inserted || refusal.kind() != Refusal::Kind::Unavailable) throw;
    throw Refusal(Refusal::Kind::Failed,
                  fmt::format("{}, after an earlier INSERT was applied", refusal.what()));
  } catch (const RunError& error) {
    throw RunError(pipeline_.secrets.redact(error.what()));
  }
}

std::vector<Batch> AdhocQueries::evaluate(const AdhocStatement& statement,
                                          const std::stop_token& stop) {
  const RunSettings& settings = pipeline_.settings;
  // At the limit itself, the pipeline might be the one to fail. So a query gets half of what is
  // free.
  const size_t held = resident_bytes();
  const size_t allowed = (settings.max_memory - std::min(held, settings.max_memory)) / 2;
  const AllocationWatch::Check check = [&] {
    if (stop.stop_requested() || !control_.is_running()) throw RunError("the query was cancelled");
    if (resident_bytes() <= held + allowed) return;
    throw RunError(
        fmt::format("the query needs more than {}, which is half of what max_memory leaves free",
                    format_bytes(allowed)));
  };
  check();
  const int64_t now = absl::ToUnixMicros(absl::Now()) + settings.clock_offset.count();
  return evaluate_adhoc(statement, control_, now, check);
}

uint64_t AdhocQueries::insert(const AdhocStatement& statement, const std::stop_token& stop) {
  const std::string& table = pipeline_.program.tables[*statement.insert_into].name;
  IngressRequest request{.table = table, .format = registry_.plain_rows, .force = true};
  Answer rows(statement.schema(), evaluate(statement, stop), output_format(request.format.name));
  for (std::string lines = rows.next(); !lines.empty(); lines = rows.next()) {
    request.body += lines;
    if (request.body.size() <= kMaxInsertedBytes) continue;
    throw RunError(fmt::format("the rows of the INSERT take more than {} as JSON",
                               format_bytes(kMaxInsertedBytes)));
  }
  if (request.body.empty()) return 0;
  const std::optional<IngressResult> answered = control_.ingest_and_wait(std::move(request), stop);
  if (!answered) throw RunError("the INSERT was cancelled, and may still be applied");
  const IngressResult& result = *answered;
  if (result.refusal) throw Refusal(*result.refusal);
  if (result.rejected == 0) return result.rows;
  std::string message = fmt::format("table \"{}\" rejected {} of the rows, and took {}", table,
                                    result.rejected, result.rows);
  for (const Reject& reject : result.rejects) {
    message += fmt::format("\n  {}: {}", one_line(reject.record), one_line(reject.reason));
  }
  throw RunError(message);
}

std::unique_ptr<OutputFormat> AdhocQueries::output_format(std::string_view name) const {
  return name.empty() ? nullptr : registry_.output_formats.create(name);
}

}  // namespace frun
