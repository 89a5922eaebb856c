#include "core/runtime/outputs.hpp"

#include "core/data/hash.hpp"
#include "core/operators/mailbox.hpp"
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
           SinkWriter& writer)
      : output_(output),
        encoder_(output.format->make_encoder(target)),
        key_(std::move(key)),
        routes_by_key_(target.messages && !target.append_only),
        writer_(writer) {
    OutputChunk header{target.messages ? std::string() : encoder_->header()};
    if (!header.bytes.empty()) chunks_.post(0, std::move(header));
  }

  void push(size_t /*port*/, const Batch& batch, const Task& task) override {
    std::vector<uint64_t> key_hashes(routes_by_key_ ? batch.size : 0);
    if (routes_by_key_) hash_columns(batch.columns, key_, key_hashes);
    OutputChunk chunk;
    naming_connector(output_.name, [&] { encoder_->encode(batch, key_hashes, chunk); });
    chunks_.post(task.order, std::move(chunk));
  }

  void publish() {
    if (chunks_.peek().empty()) return;
    std::vector<OutputChunk> chunks;
    for (auto& [order, chunk] : chunks_.take()) chunks.push_back(std::move(chunk));
    writer_.write(output_, std::move(chunks));
  }

 private:
  OutputConnector& output_;
  std::unique_ptr<Encoder> encoder_;
  std::vector<size_t> key_;
  bool routes_by_key_;
  SinkWriter& writer_;
  Mailbox<OutputChunk> chunks_;
};

Outputs::Outputs(Pipeline& pipeline, const Plan& plan, Circuit& circuit, Shutdown& shutdown) {
  const bool final_contents = pipeline.settings.final_contents;
  for (OutputConnector& output : pipeline.outputs) {
    output.sink->attach({warnings_of(output.name, pipeline.secrets), shutdown.token()});
    naming_connector(output.name, [&] { output.sink->open(); });
    const SinkInfo info = output.sink->info();
    if (info.discards) continue;
    const ViewPlan& view = plan.views[output.view];
    const std::vector<size_t>& key = output.index.empty() ? view.key : output.index;
    const EncodeTarget target = encode_target(pipeline, plan, output);
    Encoding& encoding = *encodings_.emplace_back(
        std::make_unique<Encoding>(output, target, key, writer_for(output, shutdown)));
    if (final_contents) {
      circuit.watch_contents(output.view, encoding);
    } else {
      circuit.watch_changes(output.view, key, encoding);
    }
  }
  for (SinkWriter& writer : writers_) writer.start();
}

Outputs::~Outputs() = default;

void Outputs::publish() {
  for (const auto& encoding : encodings_) encoding->publish();
}

SinkWriter& Outputs::writer_for(OutputConnector& output, Shutdown& shutdown) {
  const bool is_standard_output = output.sink->info().is_standard_output;
  SinkWriter& writer =
      is_standard_output && standard_output_ != nullptr
          ? *standard_output_
          : writers_.emplace_back(output.max_queued_bytes.value_or(kDefaultQueuedOutputBytes),
                                  shutdown);
  if (is_standard_output) standard_output_ = &writer;
  writer.add_output(output);
  return writer;
}

}  // namespace frun
