#include "core/runtime/inputs.hpp"

#include <algorithm>

#include "core/connector/metadata_defaults.hpp"
#include "core/runtime/chunk_feed.hpp"
#include "core/runtime/recovery/stored_state.hpp"
#include "core/runtime/shared_logs.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

/// Enough for each worker to take several chunks, so that they all finish at about the same time.
constexpr size_t kStepBytesPerWorker = size_t{4} << 20;

/// A queue holds two steps, so that the next is read while one runs.
size_t queue_bytes(const InputConnector& input, const RunSettings& settings) {
  return input.max_queued_bytes.value_or(2 * step_bytes(settings));
}

std::vector<std::optional<InputResumption>> resume_sources(Pipeline& pipeline, StoredState* state) {
  std::vector<std::optional<InputResumption>> resumptions(pipeline.inputs.size());
  for (size_t i = 0; state != nullptr && i < resumptions.size(); ++i) {
    InputConnector& input = pipeline.inputs[i];
    resumptions[i] = state->take_resumption(i);
    naming_connector(input.name,
                     [&] { input.source->resume(resumptions[i]->progress.source_position()); });
  }
  return resumptions;
}

DecodeTarget connector_target(const Pipeline& pipeline, const Plan& plan,
                              const InputConnector& connector, const SourceInfo& info) {
  const Table& table = pipeline.program.tables[connector.table];
  DecodeTarget target = decode_target(table, plan.tables[connector.table]);
  if (info.keeps_tombstones) target.tombstones = Tombstones::AreRows;
  if (connector.tombstones_delete) target.tombstones = Tombstones::Delete;
  target.soft_delete = connector.soft_delete;
  target.ignores_conflicts = connector.ignores_conflicts;
  if (!table.lateness.empty()) target.time_column = table.lateness.front().column;
  std::vector<MetadataField> fields = info.metadata;
  for (MetadataField& field : connector.format->metadata()) fields.push_back(std::move(field));
  if (target.soft_delete || target.tombstones == Tombstones::AreRows) {
    fields.push_back({"is_delete", MetadataField::Kind::IsDelete});
  }
  MetadataDefaults::plan(table.metadata_defaults, std::move(fields), target);
  return target;
}

std::vector<SourceInfo> open_sources(Pipeline& pipeline, const Plan& plan) {
  std::vector<SourceInfo> infos;
  for (InputConnector& input : pipeline.inputs) {
    input.source->fit_to(
        connector_target(pipeline, plan, input, input.source->info(pipeline.settings.once)));
    input.source->attach(warnings_of(input.name, pipeline.secrets));
    naming_connector(input.name, [&] { input.source->open(pipeline.settings.once); });
    infos.push_back(input.source->info(pipeline.settings.once));
  }
  return infos;
}

std::vector<InputQueues::Limits> queue_limits(const Pipeline& pipeline, const Plan& plan,
                                              const std::vector<SourceInfo>& infos) {
  std::vector<InputQueues::Limits> limits;
  for (size_t i = 0; i < infos.size(); ++i) {
    const InputConnector& input = pipeline.inputs[i];
    limits.push_back({infos[i].positional, queue_bytes(input, pipeline.settings),
                      input.max_queued_records.value_or(Framer::kNoLimit)});
    limits.back().is_pipe = infos[i].is_pipe;
    if (plan.tables[input.table].has_lanes)
      limits.back().idle_timeout = pipeline.settings.idle_timeout;
  }
  join_shared_logs(pipeline, limits);
  return limits;
}

}  // namespace

size_t step_bytes(const RunSettings& settings) { return kStepBytesPerWorker * settings.workers; }

DecodeTarget decode_target(const Table& table, const TablePlan& plan) {
  return {.table = table.name,
          .schema = table.schema,
          .defaults = table.defaults,
          .primary_key = table.primary_key,
          .append_only = plan.append_only,
          .columns = plan.columns,
          .locate_records = plan.state != TableState::None || !table.lateness.empty()};
}

Inputs::Inputs(Pipeline& pipeline, const Plan& plan, StoredState* state, Shutdown& shutdown)
    : pipeline_(pipeline),
      plan_(plan),
      shutdown_(shutdown),
      resumptions_(resume_sources(pipeline, state)),
      infos_(open_sources(pipeline, plan)),
      queues_(std::make_shared<InputQueues>(queue_limits(pipeline, plan, infos_))) {}

Inputs::~Inputs() {
  shutdown_.request();
  queues_->abandon();
  threads_.clear();
  for (InputConnector& input : pipeline_.inputs) input.source->close();
}

DecodeTarget Inputs::target(size_t input) const {
  return connector_target(pipeline_, plan_, pipeline_.inputs[input], infos_[input]);
}

void Inputs::start() {
  for (size_t input = 0; input < infos_.size(); ++input) {
    const InputConnector& connector = pipeline_.inputs[input];
    connector.format->attach({warnings_of(connector.name, pipeline_.secrets), shutdown_.token(),
                              pipeline_.settings.once});
    queues_->hold(input, InputQueues::Hold::Paused, connector.paused);
    threads_.emplace_back([this, input] {
      try {
        naming_connector(pipeline_.inputs[input].name, [&] { read(input); });
      } catch (...) {
        shutdown_.fail(std::current_exception());
      }
      queues_->end(input, !shutdown_.requested());
    });
  }
}

void Inputs::read(size_t input) {
  const InputConnector& connector = pipeline_.inputs[input];
  const RunSettings& settings = pipeline_.settings;
  const bool replay_needs_it = resumptions_[input] && !resumptions_[input]->rereads.empty();
  // Its start must be in the journal at once, or a crash would move it past what came meanwhile.
  const bool starts_midway = infos_[input].starts_midway;
  if (!replay_needs_it && !queues_->await_release(input, starts_midway, shutdown_.token())) return;
  std::function<void(Progress, int32_t)> report;
  if (plan_.tables[connector.table].has_lanes)
    report = std::bind_front(&InputQueues::report, queues_.get(), input);
  std::function<void(LogPlace)> reach;
  if (queues_->shares_log(input))
    reach = std::bind_front(&InputQueues::reach, queues_.get(), input);
  ChunkFeed feed(
      {.warn = warnings_of(connector.name, pipeline_.secrets),
       .positional = infos_[input].positional,
       .step_bytes = std::min(queue_bytes(connector, settings) / 2, step_bytes(settings)),
       .step_records = std::min(connector.max_batch_size.value_or(Framer::kNoLimit),
                                connector.max_queued_records.value_or(Framer::kNoLimit)),
       .report = std::move(report),
       .resumption = std::move(resumptions_[input]),
       .gauge = &queues_->gauge(input),
       .records = infos_[input].records,
       .on_caught_up = std::bind_front(&InputQueues::note_caught_up, queues_.get(), input),
       .announces_start = starts_midway,
       .must_be_reached = connector.start.priority == Priority::Application,
       .reach = std::move(reach)},
      *connector.format, target(input),
      [this, input](QueuedChunk chunk) { queues_->push(input, std::move(chunk)); });
  try {
    connector.source->run(feed, shutdown_.token());
    feed.finish(infos_[input].is_pipe);
  } catch (const ReadingStopped&) {
    feed.finish(false);
  } catch (const RunError&) {
    feed.finish(false);  // The records before the fault are not lost.
    throw;
  }
}

}  // namespace frun
