#include "core/spec/replicas/input_shares.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/plan/replicas/distribute.hpp"

namespace frun {
namespace {

/// Stands for an input that only the first replica reads.
class AbsentSource final : public Source {
 public:
  explicit AbsentSource(std::unique_ptr<Source> source) : source_(std::move(source)) {}

  SourceInfo info(bool once) const override {
    // These decide when the run ends, and what the format decodes.
    SourceInfo info = source_->info(once);
    return {.live = info.live,
            .is_standard_input = info.is_standard_input,
            .metadata = std::move(info.metadata)};
  }
  std::string identity() const override { return source_->identity(); }
  void open(bool /*once*/) override {}
  void run(Feed& /*feed*/, const std::stop_token& /*stop*/) override {}

 private:
  /// The input's format may be its own.
  std::unique_ptr<Source> source_;
};

/// Replicas start their inputs each by itself.
bool has_start_order(const Pipeline& pipeline, const InputConnector& input) {
  return std::ranges::any_of(pipeline.inputs, [&](const InputConnector& other) {
    return other.table == input.table && &other != &input &&
           (other.start.priority != input.start.priority || other.type != input.type ||
            !other.start.after.empty() || !input.start.after.empty());
  });
}

/// Whether the result stays the same if the input's parts are read in any order.
bool may_be_split(const Pipeline& pipeline, const TablePlan& table, const InputConnector& input) {
  const bool is_keyed = table.state == TableState::Keyed;
  if (table.state == TableState::DeleteCounts || (table.append_only && !is_keyed)) return true;
  return input.source->info(pipeline.settings.once).is_partitioned &&
         !has_start_order(pipeline, input);
}

}  // namespace

SplitRequest split_request(const Pipeline& pipeline) {
  SplitRequest request;
  request.global_tables.resize(pipeline.program.tables.size());
  for (const InputConnector& input : pipeline.inputs) request.global_tables[input.table] = true;
  for (const InputConnector& input : pipeline.inputs) {
    if (input.type != InputType::GlobalTable) request.global_tables[input.table] = false;
  }
  request.output_indexes.resize(pipeline.program.views.size());
  for (const OutputConnector& output : pipeline.outputs) {
    if (output.format) request.output_indexes[output.view].push_back(output.index);
  }
  return request;
}

void share_inputs(Pipeline& pipeline, const Plan& plan, Diagnostics& faults) {
  const Replica replica = pipeline.settings.replica;
  std::vector<bool> has_input(plan.tables.size());
  for (InputConnector& input : pipeline.inputs) {
    const TablePlan& table = plan.tables[input.table];
    has_input[input.table] = true;
    if (table.spread == TableSpread::Global) {
      const SourceInfo info = input.source->info(pipeline.settings.once);
      if (info.to_read_alike.empty()) continue;
      faults.push_back({input.span,
                        fmt::format("every replica reads a global_table, but input \"{}\" would "
                                    "not give each the same rows",
                                    input.name),
                        fmt::format("{}, or make it a `table`", info.to_read_alike)});
    }
    const bool is_split = may_be_split(pipeline, table, input) && input.source->share(replica);
    input.share = is_split ? InputShare::Part : InputShare::FirstOnly;
    input.signature += fmt::format(", {} replica {}/{},", is_split ? "split for" : "unsplit for",
                                   replica.index, replica.count);
    if (!is_split && replica.index != 0)
      input.source = std::make_unique<AbsentSource>(std::move(input.source));
  }
  for (size_t i = 0; i < has_input.size(); ++i) {
    const Table& table = pipeline.program.tables[i];
    if (has_input[i] || !plan.tables[i].is_read || pipeline.settings.once) continue;
    faults.push_back(
        {table.span,
         fmt::format("table \"{}\" has no input, and replicas take no rows over HTTP", table.name),
         "give it a connector"});
  }
  if (stage_count(plan) > 1 && !pipeline.repartition) {
    faults.push_back(
        {{},
         "replicas of this plan exchange rows through Kafka, and the spec names no brokers",
         "add `runtime: {repartition: {bootstrap.servers: HOST:PORT}}`"});
  }
}

}  // namespace frun
