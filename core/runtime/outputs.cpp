#include "core/runtime/outputs.hpp"

#include <fmt/core.h>

#include "core/data/hash.hpp"
#include "core/operators/mailbox.hpp"
#include "core/runtime/recovery/journal.hpp"
#include "core/runtime/recovery/stored_state.hpp"
#include "core/runtime/warnings.hpp"
#include "core/spec/planning.hpp"

namespace frun {
namespace {

constexpr size_t kDefaultQueuedOutputBytes = size_t{32} << 20;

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
  for (OutputConnector& connector : pipeline.outputs) {
    SinkContext sink{warnings_of(connector.name, pipeline.secrets), context.shutdown.token(),
                     pipeline.settings.once, &context.files};
    if (context.state != nullptr) sink.recovery = context.state->sink_recovery(connector);
    OutputMeter& meter = context.meters[outputs_.size()];
    Output& output = outputs_.emplace_back(Output{connector, meter, writer_for(connector, meter)});
    naming_connector(connector.name, [&] { open(output, sink); });
    if (connector.sink->info().discards) continue;

    const std::vector<size_t>& key =
        connector.index.empty() ? plan.views[connector.view].key : connector.index;
    const bool starts_stream = !sink.recovery || sink.recovery->mark.value_or("").empty();
    connector.format->attach({sink.warn, sink.stop, sink.once});
    naming_connector(connector.name, [&] {
      output.encoding = std::make_unique<Encoding>(
          connector, encode_target(pipeline, plan, connector), key, starts_stream);
    });
    if (pipeline.settings.final_contents) {
      circuit.watch_contents(connector.view, *output.encoding);
    } else {
      circuit.watch_changes(connector.view, key, *output.encoding);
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

void Outputs::publish(uint64_t step) {
  for (Output& output : outputs_) {
    if (!output.encoding) continue;
    std::vector<OutputChunk> chunks = output.encoding->take();
    const uint64_t records = output.encoding->take_records();
    if (chunks.empty() || (output.committed_step && step <= *output.committed_step)) continue;
    size_t memory = 0;
    size_t bytes = 0;
    for (const OutputChunk& chunk : chunks) {
      memory += sizeof chunk + chunk.bytes.capacity() + chunk.keys.size();
      bytes += chunk.bytes.size() + chunk.keys.size();
    }
    output.meter.queued_records += records;
    output.meter.queued_bytes += bytes;
    output.meter.queued_step = step;
    output.writer.post(output.connector, memory,
                       [journal = context_.journal, &meter = output.meter, step, records, bytes,
                        chunks = std::move(chunks)](Sink& sink) {
                         if (journal != nullptr) journal->await(step);
                         for (const OutputChunk& chunk : chunks) sink.write(chunk);
                         if (journal != nullptr) sink.end_step(step);
                         meter.count_written(step, records, bytes);
                       });
  }
}

void Outputs::end_replay() {
  for (Output& output : outputs_) output.writer.post(output.connector, 0, &Sink::end_replay);
}

std::vector<std::future<std::string>> Outputs::checkpoint() {
  std::vector<std::future<std::string>> marks;
  for (Output& output : outputs_) {
    auto mark = std::make_shared<std::promise<std::string>>();
    marks.push_back(mark->get_future());
    output.writer.post(output.connector, 0, [mark = std::move(mark)](Sink& sink) {
      sink.flush();
      mark->set_value(sink.checkpoint());
    });
  }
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
