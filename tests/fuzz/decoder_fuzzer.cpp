// Frames and decodes bytes in the format that the program's name starts with, in each of that
// format's cases: as a stream, as the same stream in pieces, and as two messages. The first two
// must give the same rows.
//
// With FRUN_FUZZ_SEEDS set to a folder, it first writes sample rows there in that format.

#include <cstdlib>
#include <fstream>

#include "core/data/text.hpp"
#include "core/sql/characters.hpp"
#include "formats/formats.hpp"
#include "tests/fuzz/decoder_cases.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace frun {
namespace {

/// With no more padding than is promised, and such as would mislead.
std::vector<char> padded(std::string_view bytes) {
  std::vector<char> buffer(bytes.size() + kChunkPadding, '"');
  std::copy(bytes.begin(), bytes.end(), buffer.begin());
  return buffer;
}

class FuzzedInput final : private DecodeOutput {
 public:
  FuzzedInput(const ConnectorRegistry& registry, std::string_view format, const DecoderCase& way,
              DecodeTarget target)
      : format_(registry.input_formats.create(format, way.options)), target_(std::move(target)) {
    if (const std::string fault = format_->check(target_.schema); !fault.empty()) {
      throw RunError(fault);
    }
    format_->attach({});
  }

  /// The rows as text; nothing if the stream as a whole is refused. The bytes up to `pause` come
  /// first, and another framer then goes on from the saved state.
  std::optional<std::string> read_stream(std::string_view bytes, size_t pause, size_t max_records) {
    start();
    try {
      std::unique_ptr<Framer> framer = format_->make_framer(target_);
      std::string state;
      const size_t taken = cut(*framer, bytes.substr(0, pause), false, max_records, state);
      if (taken != 0) {
        framer = format_->make_framer(target_);
        framer->restore(state);
      }
      bytes.remove_prefix(taken);
      FRUN_ASSERT(cut(*framer, bytes, true, max_records, state) == bytes.size());
    } catch (const RunError&) {
      return std::nullopt;
    }
    return shown_;
  }

  void read_messages(std::string_view bytes, size_t first_size) {
    start();
    const std::unique_ptr<Framer> framer = format_->make_framer(target_);
    try {
      framer->observe_message(bytes.substr(0, first_size));
      framer->observe_message(bytes.substr(first_size));
    } catch (const RunError&) {
      return;
    }
    decode(*framer->decoder(), bytes,
           {{static_cast<uint32_t>(first_size)}, {static_cast<uint32_t>(bytes.size())}});
  }

  const std::vector<Batch>& batches() const { return batches_; }

 private:
  void start() {
    shown_.clear();
    batches_.clear();
  }

  size_t cut(Framer& framer, std::string_view bytes, bool at_end, size_t max_records,
             std::string& state) {
    const std::vector<char> buffer = padded(bytes);
    std::string_view rest(buffer.data(), bytes.size());
    while (!rest.empty()) {
      const Framer::Cut cut = framer.cut(rest, at_end, max_records);
      if (cut.skip + cut.size == 0) break;
      FRUN_ASSERT(cut.skip + cut.size <= rest.size());
      if (cut.size != 0) decode(*framer.decoder(), rest.substr(cut.skip, cut.size), {});
      rest.remove_prefix(cut.skip + cut.size);
      state = framer.save();
    }
    return bytes.size() - rest.size();
  }

  /// A decoder never throws.
  void decode(const Decoder& decoder, std::string_view bytes,
              std::vector<InputChunk::Message> messages) noexcept {
    const auto buffer = std::make_shared<std::vector<char>>(padded(bytes));
    chunk_ = {buffer->data(), bytes.size()};
    decoder.decode({chunk_, buffer, std::move(messages)}, *this);
  }

  void unpacked(const InputChunk& plain) override { chunk_ = plain.bytes; }

  void rows(DecodedBatch batch) override {
    for (size_t row = 0; row < batch.rows.size; ++row) {
      const auto place = static_cast<uint64_t>(batch.records.view<int64_t>()[row]);
      FRUN_ASSERT((place >> 32) + static_cast<uint32_t>(place) <= chunk_.size());
      const WeightedRow values = row_at(batch.rows, row);
      for (size_t i = 0; i < values.values.size(); ++i) {
        const DataType& type = target_.schema[i].type;
        const std::string text = format_value(type, values.values[i]);
        FRUN_ASSERT(is_well_formed_utf8(text));
        shown_ += text + ',';
      }
      shown_ += std::to_string(values.weight) + '\n';
    }
    batches_.push_back(std::move(batch.rows));
  }

  void reject(std::string_view record, std::string reason) override {
    FRUN_ASSERT(record.data() >= chunk_.data() && !reason.empty());
    FRUN_ASSERT(record.data() + record.size() <= chunk_.data() + chunk_.size());
  }

  std::unique_ptr<InputFormat> format_;
  DecodeTarget target_;
  std::string_view chunk_;
  std::string shown_;
  std::vector<Batch> batches_;
};

std::vector<std::unique_ptr<FuzzedInput>> fuzzed_inputs;

std::string encode_sample(const ConnectorRegistry& registry, std::string_view format,
                          const DecoderCase& way) {
  const DecodeTarget table = way.target();
  FuzzedInput sample(registry, "json", decoder_cases("json")[0], table);
  sample.read_stream(kSampleRows, 0, Framer::kNoLimit);
  const auto output = registry.output_formats.create(format, way.output_options);
  const EncodeTarget view{.schema = table.schema, .append_only = true, .view = "v"};
  if (!output->check(view).empty()) return {};
  output->attach({});
  const std::unique_ptr<Encoder> encoder = output->make_encoder(view);
  OutputChunk chunk{encoder->header()};
  for (const Batch& batch : sample.batches()) encoder->encode(batch, {}, chunk);
  return chunk.bytes;
}

void prepare_inputs(std::string_view format) {
  ConnectorRegistry registry;
  register_formats(registry);
  const char* seeds = std::getenv("FRUN_FUZZ_SEEDS");
  for (const DecoderCase& way : decoder_cases(format)) {
    fuzzed_inputs.push_back(std::make_unique<FuzzedInput>(registry, format, way, way.target()));
    if (seeds == nullptr || way.output_options.empty()) continue;
    const std::string name = "sample-" + std::to_string(fuzzed_inputs.size());
    std::ofstream(std::filesystem::path(seeds) / name, std::ios::binary)
        << encode_sample(registry, format, way);
  }
}

void decode_any_bytes(std::string_view bytes) {
  const size_t pause = std::hash<std::string_view>()(bytes) % (bytes.size() + 1);
  for (const std::unique_ptr<FuzzedInput>& input : fuzzed_inputs) {
    const std::optional<std::string> whole = input->read_stream(bytes, 0, Framer::kNoLimit);
    const std::optional<std::string> in_pieces = input->read_stream(bytes, pause, 2);
    FRUN_ASSERT(!whole || !in_pieces || whole == in_pieces);
    input->read_messages(bytes, pause % 2 == 0 ? pause : bytes.size());
  }
}

}  // namespace
}  // namespace frun

int LLVMFuzzerInitialize(int* /*argc*/, char*** argv) {
  const std::string program = std::filesystem::path(**argv).filename();
  frun::prepare_inputs(program.substr(0, program.find('_')));
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  frun::decode_any_bytes(frun::fuzz_text(data, size));
  return 0;
}
