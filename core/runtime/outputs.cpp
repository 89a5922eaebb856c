#include "core/runtime/outputs.hpp"

#include <fmt/core.h>

#include "core/data/hash.hpp"
#include "core/operators/change_buffer.hpp"
#include "core/operators/mailbox.hpp"
#include "core/runtime/recovery/connector_changes.hpp"
#include "core/runtime/recovery/journal.hpp"
#include "core/runtime/recovery/stored_state.hpp"
#include "core/runtime/rejects_file.hpp"
#include "core/runtime/warnings.hpp"
#include "core/spec/planning.hpp"

namespace frun {
namespace {

constexpr size_t kDefaultQueuedOutputBytes = size_t{32} << 20;

/// What a step's changes count against the bound of their queue, which is in bytes.
size_t queued_weight(const OutputConnector& output, size_t memory, uint64_t records) {
  if (!output.max_queued_records) return memory;
  const size_t bound = output.max_queued_bytes.value_or(kDefaultQueuedOutputBytes);
  const size_t limit = *output.max_queued_records;
  return std::max<size_t>(memory, std::min(records, limit) * (bound / limit + 1));
}

/// It is paused, and neither this run nor a later one could write what it held.
bool is_left_out(const OutputConnector& output, const RunSettings& settings) {
  return output.paused && (settings.final_contents || (!settings.http && !settings.state_folder));
}

int32_t most_partitions(Pipeline& pipeline, const std::stop_token& stop) {
  int32_t most = 0;
  for (InputConnector& input : pipeline.inputs) {
    most = std::max(most, input.source->partition_count(stop));
  }
  return most;
}

}  // namespace

/// Encodes a view's batches for one output, in the task that made them.
class Outputs::Encoding final : public Operator {
 public:
  Encoding(OutputConnector& output, const EncodeTarget& target, std::vector<size_t> key,
           bool starts_stream)
      : output_(output),
        encoder_(output.format->make_encoder(target)),
        key_(std::move(key)),
        routes_by_key_(target.messages && !target.append_only) {
    OutputChunk header{target.messages || !starts_stream ? std::string() : encoder_->header()};
    if (!header.bytes.empty()) chunks_.post(0, std::move(header));
  }

  void push(size_t /*port*/, const Batch& batch, const Task& task) override {
    std::vector<uint64_t> key_hashes(routes_by_key_ ? batch.size : 0);
    if (routes_by_key_) hash_columns(batch.columns, key_, key_hashes);
    OutputChunk chunk;
    naming_connector(output_.name, [&] { encoder_->encode(batch, key_hashes, chunk); });
    chunks_.post(task.order, std::move(chunk));
    records_.fetch_add(batch.size, std::memory_order_relaxed);
  }

  uint64_t take_records() { return records_.exchange(0); }

  std::vector<OutputChunk> take() {
    std::vector<OutputChunk> chunks;
    if (chunks_.peek().empty()) return chunks;
    for (auto& [order, chunk] : chunks_.take()) chunks.push_back(std::move(chunk));
    for (OutputChunk& chunk : chunks) encoder_->sequence(chunk);
    return chunks;
  }

 private:
  OutputConnector& output_;
  std::unique_ptr<Encoder> encoder_;
  std::vector<size_t> key_;
  bool routes_by_key_;
  Mailbox<OutputChunk> chunks_;
  std::atomic<uint64_t> records_ = 0;
};

Outputs::Outputs(Pipeline& pipeline, const Plan& plan, Circuit& circuit, const Context& context)
    : context_(context) {
  for (size_t index = 0; OutputConnector & connector : pipeline.outputs) {
    OutputMeter& meter = context.meters[index++];
    meter.paused = connector.paused;
    if (connector.paused && (!pipeline.settings.http || pipeline.settings.final_contents)) {
      warn(fmt::format("connector {} is paused, and this run cannot start it", connector.name),
           pipeline.secrets);
    }
    if (is_left_out(connector, pipeline.settings)) continue;
    SinkContext sink{warnings_of(connector.name, pipeline.secrets), context.shutdown.token(),
                     pipeline.settings.once, &context.files};
    if (context.state != nullptr) sink.recovery = context.state->sink_recovery(connector);
    sink.target = encode_target(pipeline, plan, connector);
    sink.source_partitions = std::bind_front(most_partitions, std::ref(pipeline), sink.stop);
    if (connector.format) {
      sink.media_type = connector.format->media_type();
      sink.message_header = connector.format->message_header(sink.target);
    }
    sink.reject = [&rejects = context.rejects, &connector, &meter](auto rows) {
      rejects.append_refused(connector.name, rows);
      meter.rejects += rows.size();
    };
    Output& output = outputs_.emplace_back(Output{connector, meter, writer_for(connector, meter)});
    naming_connector(connector.name, [&] { open(output, sink); });
    if (connector.sink->info().discards) continue;

    const std::vector<size_t>& key =
        connector.index.empty() ? plan.views[connector.view].key : connector.index;
    const bool starts_stream = !sink.recovery || sink.recovery->mark.value_or("").empty();
    connector.format->attach({sink.warn, sink.stop, sink.once});
    naming_connector(connector.name, [&] {
      output.encoding = std::make_unique<Encoding>(connector, sink.target, key, starts_stream);
    });
    if (pipeline.settings.final_contents) {
      circuit.watch_contents(connector.view, *output.encoding);
    } else {
      output.buffer = circuit.watch_changes(connector.view, outlet_for(connector, sink.target, key),
                                            *output.encoding);
    }
  }
  for (SinkWriter& writer : writers_) writer.start();
}

Outputs::~Outputs() = default;

void Outputs::open(Output& output, const SinkContext& context) const {
  Sink& sink = *output.connector.sink;
  sink.attach(context);
  sink.open();
  if (context_.state == nullptr) return;
  output.committed_step = sink.committed_step();
  if (output.committed_step.value_or(0) <= context_.state->last_step()) return;
  throw RunError(fmt::format(
      "it holds step {}, but the state in {} ends at step {}\n"
      "  hint: the state is damaged, or is an old copy; --fresh starts again from empty",
      *output.committed_step, context_.state->folder().path().string(),
      context_.state->last_step()));
}

Outlet Outputs::outlet_for(const OutputConnector& output, const EncodeTarget& target,
                           const std::vector<size_t>& key) const {
  Outlet outlet{.order = {key, output.sink->info().repeatable_order},
                .name = output.name,
                .has_buffer = output.has_buffer()};
  if (target.key && !target.key->empty() && output.format->pairs_changes(target)) {
    outlet.order.key = *target.key;
    outlet.order.pairs_of = target.view;
  }
  const StoredState* state = context_.state;
  if (state == nullptr || state->is_new()) return outlet;
  // Also where the spec no longer asks for one: the first step then empties it.
  outlet.has_buffer = outlet.has_buffer || state->has_buffer(output);
  if (!state->knows(output)) {
    if (needs_whole_view(output)) outlet.start = Outlet::Start::Joins;
  } else if (state->owes_contents(output)) {
    outlet.start = Outlet::Start::Admitted;
  }
  return outlet;
}

std::optional<Outputs::Clock::time_point> Outputs::deadline() const {
  std::optional<Clock::time_point> first;
  for (const Output& output : outputs_) {
    if (!output.due || output.meter.paused) continue;
    first = std::min(*output.due, first.value_or(*output.due));
  }
  return first;
}

void Outputs::prepare_step(bool last) {
  for (Output& output : outputs_) {
    if (output.buffer == nullptr) continue;
    const std::optional<OutputBufferLimits>& limits = output.connector.buffer;
    const bool empties = last || !limits || (output.due && Clock::now() >= *output.due);
    const size_t limit = empties ? 0 : limits->max_records;
    output.buffer->set_limit(output.meter.paused ? ChangeBuffer::kNoLimit : limit);
  }
}

std::vector<std::string> Outputs::holding() const {
  std::vector<std::string> names;
  for (const Output& output : outputs_) {
    if (output.buffer != nullptr && output.buffer->size() != 0) {
      names.push_back(output.connector.name);
    }
  }
  return names;
}

void Outputs::prepare_replay(const std::vector<std::string>& holding) {
  for (Output& output : outputs_) {
    if (output.buffer == nullptr) continue;
    const bool holds = std::ranges::count(holding, output.connector.name) != 0;
    output.buffer->set_limit(holds ? ChangeBuffer::kNoLimit : 0);
  }
}

void Outputs::publish(uint64_t step) {
  for (Output& output : outputs_) {
    if (output.encoding) post_changes(output, step);
    if (output.buffer != nullptr) review_buffer(output, step);
  }
}

void Outputs::when_delivered(const std::function<void()>& done) {
  if (outputs_.empty()) return done();
  const auto left = std::make_shared<std::atomic<size_t>>(outputs_.size());
  for (Output& output : outputs_) {
    output.writer.post(output.connector, 0, [left, done](Sink& sink) {
      sink.flush();
      if (--*left == 0) done();
    });
  }
}

void Outputs::review_buffer(Output& output, uint64_t step) const {
  OutputMeter& meter = output.meter;
  meter.buffered_records = output.buffer->size();
  if (meter.buffered_records == 0) {
    meter.first_buffered_step = 0;
    output.due.reset();
  } else if (meter.first_buffered_step == 0) {
    meter.first_buffered_step = step;
    const std::optional<OutputBufferLimits>& limits = output.connector.buffer;
    if (limits && limits->max_time && !context_.is_repeatable) {
      output.due = Clock::now() + *limits->max_time;
    }
  }
}

void Outputs::post_changes(Output& output, uint64_t step) const {
  std::vector<OutputChunk> chunks = output.encoding->take();
  const uint64_t records = output.encoding->take_records();
  if (chunks.empty() || (output.committed_step && step <= *output.committed_step)) return;
  size_t memory = 0;
  size_t bytes = 0;
  for (const OutputChunk& chunk : chunks) {
    memory += sizeof chunk + chunk.bytes.capacity() + chunk.keys.size() + chunk.headers.size();
    bytes += chunk.bytes.size() + chunk.keys.size() + chunk.headers.size();
  }
  output.meter.queued_records += records;
  output.meter.queued_bytes += bytes;
  output.meter.queued_step = step;
  output.writer.post(output.connector, queued_weight(output.connector, memory, records),
                     [journal = context_.journal, &meter = output.meter, step, records, bytes,
                      chunks = std::move(chunks)](Sink& sink) {
                       if (journal != nullptr) journal->await(step);
                       sink.begin_step(step);
                       for (const OutputChunk& chunk : chunks) sink.write(chunk);
                       if (journal != nullptr) sink.end_step(step);
                       meter.count_written(step, records, bytes);
                     });
}

void Outputs::end_replay() {
  for (Output& output : outputs_) output.writer.post(output.connector, 0, &Sink::end_replay);
}

std::vector<std::future<std::string>> Outputs::checkpoint() {
  std::vector<std::future<std::string>> marks;
  for (Output& output : outputs_) marks.push_back(output.writer.checkpoint(output.connector));
  return marks;
}

SinkWriter& Outputs::writer_for(OutputConnector& output, OutputMeter& meter) {
  const bool is_standard_output = output.sink->info().is_standard_output;
  SinkWriter& writer =
      is_standard_output && standard_output_ != nullptr
          ? *standard_output_
          : writers_.emplace_back(output.max_queued_bytes.value_or(kDefaultQueuedOutputBytes),
                                  context_.shutdown);
  if (is_standard_output) standard_output_ = &writer;
  writer.add_output(output, meter);
  return writer;
}

}  // namespace frun
