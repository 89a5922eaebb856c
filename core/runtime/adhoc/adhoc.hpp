#pragma once

#include <stop_token>

#include "core/runtime/adhoc/answer.hpp"

namespace frun {

class PipelineControl;
struct AdhocStatement;
struct ConnectorRegistry;
struct Pipeline;

/// Runs ad-hoc SQL against a running pipeline.
///
/// Threads: any that may use the PipelineControl, many at once.
class AdhocQueries {
 public:
  /// The arguments must outlive this.
  AdhocQueries(const Pipeline& pipeline, PipelineControl& control,
               const ConnectorRegistry& registry)
      : pipeline_(pipeline), control_(control), registry_(registry) {}

  /// Runs the statements of `sql` in turn, and gives the last one's answer. That of an INSERT is
  /// its `count`, once its rows are durable. Blocks, but gives up soon after `stop`.
  /// `format` names a registered one, or is empty for a table.
  ///
  /// Throws DiagnosticError for faulty SQL, before any of it runs; the control's Refusal; or
  /// RunError. No message holds a secret.
  Answer run(std::string sql, std::string_view format, const std::stop_token& stop);

 private:
  std::vector<Batch> evaluate(const AdhocStatement& statement, const std::stop_token& stop);
  /// Returns the number of rows.
  uint64_t insert(const AdhocStatement& statement, const std::stop_token& stop);
  std::unique_ptr<OutputFormat> output_format(std::string_view name) const;

  const Pipeline& pipeline_;
  PipelineControl& control_;
  const ConnectorRegistry& registry_;
};

}  // namespace frun
