#include "core/runtime/control/meters.hpp"

#include <algorithm>

#include "core/runtime/control/ingress.hpp"

namespace frun {
namespace {

/// Behind a stalled output, further steps are merged into one mark.
constexpr size_t kMaxReleasedMarks = 1024;

double fraction_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : std::min(1.0, static_cast<double>(part) / static_cast<double>(whole));
}

std::optional<double> progress_of(const InputQueues::Figures& queue) {
  if (queue.ended) return 1;
  if (queue.lag_records) {
    return fraction_of(queue.pushed.records - queue.waiting.records,
                       queue.pushed.records + *queue.lag_records);
  }
  if (!queue.expected_bytes) return std::nullopt;
  return fraction_of(queue.read_bytes, *queue.expected_bytes) *
         fraction_of(queue.pushed.bytes - queue.waiting.bytes, queue.pushed.bytes);
}

}  // namespace

InputStatistics Meters::Counts::statistics(uint64_t queued_bytes) const {
  const uint64_t record_bytes =
      records == 0 ? kTypicalRecordBytes : std::max<uint64_t>(bytes / records, 1);
  return {.records = records,
          .bytes = bytes,
          .rejects = rejects,
          .queued_records = (queued_bytes + record_bytes - 1) / record_bytes,
          .queued_bytes = queued_bytes};
}

Meters::Meters(const Pipeline& pipeline)
    : pipeline_(pipeline), outputs_(pipeline.outputs.size()), connectors_(pipeline.inputs.size()) {
  taken_.chunks.resize(connectors_.size());
  delivered_ = taken_;
}

void Meters::open(std::shared_ptr<InputQueues> queues, std::vector<bool> finite) {
  const std::lock_guard lock(mutex_);
  queues_ = std::move(queues);
  finite_ = std::move(finite);
}

Meters::Mark Meters::count_step(uint64_t step, std::span<const ChunkInput::Outcome> outcomes,
                                size_t rejects, std::chrono::nanoseconds busy) {
  const std::lock_guard lock(mutex_);
  for (const ChunkInput::Outcome& outcome : outcomes) {
    const bool is_connector = outcome.input < connectors_.size();
    Counts& counts = is_connector ? connectors_[outcome.input] : requests_[outcome.table];
    counts.records += outcome.rows;
    counts.bytes += outcome.bytes;
    counts.rejects += outcome.rejected();
    taken_.records += outcome.rows;
    if (is_connector) ++taken_.chunks[outcome.input];
  }
  ++steps_;
  rejects_ += rejects;
  busy_ += busy;
  taken_.step = step;
  return taken_;
}

void Meters::release(Mark mark) {
  const std::lock_guard lock(mutex_);
  if (released_.size() == kMaxReleasedMarks) released_.pop_back();
  released_.push_back(std::move(mark));
  advance_delivered();
}

void Meters::advance_delivered() {
  const auto is_delivered = [this](uint64_t step) {
    return std::ranges::all_of(
        outputs_, [&](const OutputMeter& output) { return output.has_delivered(step); });
  };
  for (; !released_.empty() && is_delivered(released_.front().step); released_.pop_front()) {
    delivered_ = std::move(released_.front());
  }
}

Meters::Mark Meters::delivered() {
  const std::lock_guard lock(mutex_);
  advance_delivered();
  return delivered_;
}

std::optional<uint64_t> Meters::step_of(size_t input, uint64_t chunks) {
  const std::lock_guard lock(mutex_);
  const auto has_them = [&](const Mark& mark) {
    return mark.step != 0 && mark.chunks[input] >= chunks;
  };
  if (has_them(delivered_)) return delivered_.step;
  const auto mark = std::ranges::find_if(released_, has_them);
  return mark == released_.end() ? std::nullopt : std::optional(mark->step);
}

void Meters::hurry_outputs() {
  for (OutputMeter& output : outputs_) output.flush_wanted = true;
}

PipelineStatistics Meters::read(const std::map<size_t, uint64_t>& waiting_request_bytes) {
  const std::lock_guard lock(mutex_);
  advance_delivered();
  PipelineStatistics all{.started = started_,
                         .steps = steps_,
                         .last_step = taken_.step,
                         .completed_step = delivered_.step,
                         .busy = busy_,
                         .processed_records = taken_.records,
                         .completed_records = delivered_.records,
                         .rejects = rejects_,
                         .complete = delivered_.step != 0 && delivered_.records == taken_.records};
  if (!queues_) return all;
  for (size_t input = 0; input < connectors_.size(); ++input) {
    const InputQueues::Figures queue = queues_->figures(input);
    all.inputs.push_back(read_connector(input, queue));
    all.complete = all.complete && queue.ended && delivered_.chunks[input] == queue.pushed.chunks;
  }
  for (const auto& [table, bytes] : waiting_request_bytes) requests_.try_emplace(table);
  for (const auto& [table, counts] : requests_) {
    const auto waiting = waiting_request_bytes.find(table);
    InputStatistics& input = all.inputs.emplace_back(
        counts.statistics(waiting == waiting_request_bytes.end() ? 0 : waiting->second));
    input.name = ingress_name(pipeline_.program.tables[table]);
    input.table = pipeline_.program.tables[table].name;
    input.local_name = "ingress";
    input.transport = "http_input";
    input.is_ingress = true;
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const OutputConnector& output = pipeline_.outputs[i];
    const OutputMeter& meter = outputs_[i];
    all.rejects += meter.rejects;
    all.outputs.push_back({output.name, pipeline_.program.views[output.view].name,
                           output.local_name, output.transport, meter.records, meter.bytes,
                           meter.queued_records, meter.queued_bytes, meter.buffered_records,
                           meter.paused});
  }
  return all;
}

InputStatistics Meters::read_connector(size_t input, const InputQueues::Figures& queue) const {
  const InputConnector& connector = pipeline_.inputs[input];
  InputStatistics read = connectors_[input].statistics(queue.waiting.bytes);
  read.name = connector.name;
  read.table = pipeline_.program.tables[connector.table].name;
  read.local_name = connector.local_name;
  read.transport = connector.transport;
  read.paused = queue.paused;
  read.awaits_turn = queue.awaits_turn;
  read.ended = queue.ended;
  if (queue.waiting.records != 0) read.queued_records = queue.waiting.records;
  read.lag_records = queue.lag_records;
  if (const std::optional<uint64_t> size = queue.expected_bytes) {
    read.lag_bytes = queue.ended ? 0 : *size - std::min(*size, queue.read_bytes);
  }
  if (finite_[input]) read.progress = progress_of(queue);
  return read;
}

}  // namespace frun
