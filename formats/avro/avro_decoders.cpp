#include "formats/avro/avro_decoders.hpp"

#include <fmt/core.h>

#include "core/connector/text_input.hpp"
#include "formats/avro/avro_records.hpp"
#include "formats/registry/confluent_frame.hpp"

namespace frun {
namespace {

class AvroBlockDecoder final : public Decoder {
 public:
  AvroBlockDecoder(std::shared_ptr<const AvroDestination> destination, AvroContainer container,
                   AvroPlanPtr plan)
      : destination_(std::move(destination)),
        container_(std::move(container)),
        plan_(std::move(plan)) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    std::vector<Run> runs;
    const InputChunk plain = unpack(chunk, runs);
    if (plain.owner != chunk.owner) out.unpacked(plain);
    const size_t record_size =
        runs.empty() ? 1 : runs[0].size / std::max<size_t>(runs[0].records, 1);
    RecordWriter writer(destination_->target, plain, record_size, out);
    AvroRecordReader reader(destination_->target, writer);
    for (const Run& run : runs) {
      const std::string_view bytes = plain.bytes.substr(run.start, run.size);
      if (run.fault.empty()) {
        reader.read_run(*plan_, bytes, 0, run.records);
      } else {
        writer.reject(bytes, run.fault);
      }
    }
    writer.finish();
  }

 private:
  /// The records of one block; with a fault, its bytes as they came.
  struct Run {
    size_t start = 0;
    size_t size = 0;
    size_t records = 0;
    std::string fault;
  };

  /// The chunk in which `runs` lie.
  InputChunk unpack(const InputChunk& chunk, std::vector<Run>& runs) const {
    const bool is_packed = container_.codec != AvroCodec::Null;
    const auto plain = std::make_shared<std::string>();
    for (std::string_view rest = chunk.bytes; !rest.empty();) {
      const std::optional<AvroContainer::Block> whole = container_.first_block(rest);
      const AvroContainer::Block block = whole.value_or(AvroContainer::Block{0, rest, rest.size()});
      Run& run =
          runs.emplace_back(Run{static_cast<size_t>(block.packed.data() - chunk.bytes.data()),
                                block.packed.size(), block.records});
      if (!whole) run.fault = "the Avro file is cut off in the middle of a block";
      if (is_packed) {
        run.start = plain->size();
        if (whole) run.fault = container_.unpack(block, *plain);
        if (!run.fault.empty()) *plain += block.packed;
        run.size = plain->size() - run.start;
      }
      rest.remove_prefix(block.size);
    }
    if (!is_packed) return chunk;
    plain->append(kChunkPadding, '\0');
    if (plain->capacity() > 4 * plain->size()) plain->shrink_to_fit();
    return {{plain->data(), plain->size() - kChunkPadding}, plain};
  }

  std::shared_ptr<const AvroDestination> destination_;
  AvroContainer container_;
  AvroPlanPtr plan_;
};

class AvroRecordDecoder final : public Decoder {
 public:
  AvroRecordDecoder(std::shared_ptr<const AvroDestination> destination, AvroWriters writers)
      : destination_(std::move(destination)),
        writers_(std::move(writers)),
        header_size_(writers_.has_ids ? kConfluentHeaderSize : 0) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    constexpr size_t kShortRecordSize = 16;
    const size_t messages = chunk.messages.size();
    RecordWriter writer(destination_->target, chunk,
                        messages == 0 ? kShortRecordSize : chunk.bytes.size() / messages, out);
    AvroRecordReader reader(destination_->target, writer);
    const auto read_key = [&](std::string_view key) {
      const std::optional<uint32_t> id = writers_.has_ids ? confluent_schema_id(key) : std::nullopt;
      if (!id) return false;
      if (writers_.given) {
        writer.reject(key, "a tombstone's key in Avro needs `registry_urls`");
      } else if (const AvroPlan* plan = find_plan(writers_.registered_keys, *id, key, writer)) {
        reader.read_message(*plan, key, header_size_);
      }
      return true;
    };
    const auto read_value = [&](std::string_view bytes) {
      // Some tools turn a tombstone into an empty message.
      if (bytes.empty() && destination_->debezium) return;
      const AvroPlan* plan = plan_for(bytes, writer);
      if (plan == nullptr) return;
      messages == 0 ? reader.read_run(*plan, bytes, header_size_, std::nullopt)
                    : reader.read_message(*plan, bytes, header_size_);
    };
    writer.for_each_message(read_value, read_key);
    writer.finish();
  }

 private:
  /// Rejects `message` if there is none.
  const AvroPlan* plan_for(std::string_view message, RecordWriter& writer) const {
    if (!writers_.has_ids) return writers_.given.get();
    const std::optional<uint32_t> id = confluent_schema_id(message);
    if (id && writers_.given) return writers_.given.get();
    if (id) return find_plan(writers_.registered, *id, message, writer);
    writer.reject(message,
                  "the record does not start with a zero byte and a schema's id; for bare "
                  "records, give `schema` and set `skip_schema_id`");
    return nullptr;
  }

  static const AvroPlan* find_plan(const std::map<uint32_t, AvroWriters::Writer>& known,
                                   uint32_t id, std::string_view message, RecordWriter& writer) {
    const auto found = known.find(id);
    if (found == known.end()) {
      writer.reject(message, fmt::format("the registry has no schema {}", id));
      return nullptr;
    }
    if (!found->second.plan) writer.reject(message, found->second.fault);
    return found->second.plan.get();
  }

  std::shared_ptr<const AvroDestination> destination_;
  AvroWriters writers_;
  size_t header_size_;
};

}  // namespace

std::shared_ptr<const Decoder> make_avro_block_decoder(
    std::shared_ptr<const AvroDestination> destination, AvroContainer container, AvroPlanPtr plan) {
  return std::make_shared<AvroBlockDecoder>(std::move(destination), std::move(container),
                                            std::move(plan));
}

std::shared_ptr<const Decoder> make_avro_record_decoder(
    std::shared_ptr<const AvroDestination> destination, AvroWriters writers) {
  return std::make_shared<AvroRecordDecoder>(std::move(destination), std::move(writers));
}

}  // namespace frun
