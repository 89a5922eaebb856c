#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/connector/registry.hpp"
#include "core/connector/text_input.hpp"
#include "core/data/column_list.hpp"
#include "core/data/prefetch.hpp"
#include "formats/protobuf/proto_inference.hpp"
#include "formats/protobuf/proto_options.hpp"
#include "formats/protobuf/proto_record.hpp"
#include "formats/protobuf/protobuf.hpp"
#include "formats/registry/confluent_frame.hpp"
#include "formats/registry/schema_registry.hpp"

namespace frun {
namespace {

struct ProtoInputOptions : ProtoOptions, MappingOptions {};

/// Confluent's framing: a header, and then where the type stands in its file, as a count and so
/// many indexes. A count of 0 stands for the first type.
struct ProtoFrame {
  uint32_t schema_id = 0;
  std::array<int64_t, kMaxProtoNesting> indexes;
  size_t count = 1;
  /// All that comes before the message.
  std::string_view prefix;

  bool read(std::string_view record) {
    const std::optional<uint32_t> id = confluent_schema_id(record);
    if (!id) return false;
    schema_id = *id;
    const char* end = record.data() + record.size();
    uint64_t bits = 0;
    const char* at = read_wire_varint(record.data() + kConfluentHeaderSize, end, bits);
    const auto given = static_cast<uint64_t>(from_zigzag_bits(bits));
    if (given > indexes.size()) return false;
    indexes[0] = 0;
    count = std::max<size_t>(given, 1);
    for (size_t i = 0; i < given && at != nullptr; ++i) {
      at = read_wire_varint(at, end, bits);
      indexes[i] = from_zigzag_bits(bits);
    }
    if (at != nullptr) prefix = {record.data(), at};
    return at != nullptr;
  }
  std::span<const int64_t> path() const { return {indexes.data(), count}; }
};

/// The schemas that messages name by their ids.
class ProtoWriterSchemas {
 public:
  explicit ProtoWriterSchemas(std::shared_ptr<SchemaRegistry> registry)
      : registry_(std::move(registry)) {}

  /// Throws ProtoError if the messages with this id are bad records.
  const ProtoSchema::Ptr& find(uint32_t id) {
    if (const auto known = schemas_.find(id); known != schemas_.end()) return known->second;
    const std::shared_ptr<const RegisteredSchema> registered = registry_->find(id);
    if (!registered) throw ProtoError("the registry has no such schema");
    if (registered->type != SchemaType::Protobuf) {
      throw ProtoError(fmt::format("it is {}, not Protobuf", schema_type_name(registered->type)));
    }
    return schemas_[id] = ProtoSchema::from_registry(*registered);
  }

 private:
  std::shared_ptr<SchemaRegistry> registry_;
  std::map<uint32_t, ProtoSchema::Ptr> schemas_;
};

/// What the messages with one Confluent prefix are: records of a layout, or bad for a reason.
struct ProtoWriterType {
  ProtoSchema::Ptr schema;
  std::shared_ptr<const ProtoLayout> layout;
  std::string fault;
};
using ProtoWriterTypes = std::map<std::string, ProtoWriterType, std::less<>>;

/// What the framer and the decoders of one input share.
struct ProtoTable {
  ProtoTable(const ProtoInputOptions& given, const DecodeTarget& table)
      : options(given), mapping(options, table.schema), target(mapping.applied_to(table)) {
    if (options.type != nullptr) own = lay_out(*options.type);
  }

  std::shared_ptr<const ProtoLayout> lay_out(const ProtoMessage& type) const {
    return std::make_shared<ProtoLayout>(type, options.find_weight_field(type), mapping, target);
  }

  ProtoInputOptions options;
  Mapping mapping;
  DecodeTarget target;
  /// Of the type in the options' file, if there is one.
  std::shared_ptr<const ProtoLayout> own;
};

/// Throws ProtoError unless `type` is the one that the options ask for, if any.
void check_proto_type_name(const ProtoOptions& options, const ProtoMessage& type) {
  const std::string_view wanted = options.type != nullptr ? options.type->name : options.type_name;
  const std::string_view dot = wanted.starts_with('.') ? "" : ".";
  if (wanted.empty() || ("." + type.name).ends_with(fmt::format("{}{}", dot, wanted))) return;
  throw ProtoError(fmt::format("the message is a {}, and `type_name` is {}", type.name, wanted));
}

class ProtoDecoder final : public Decoder {
 public:
  ProtoDecoder(std::shared_ptr<const ProtoTable> table, ProtoWriterTypes types,
               ProtoWriterTypes key_types)
      : table_(std::move(table)), types_(std::move(types)), key_types_(std::move(key_types)) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    const ProtoFraming framing = table_->options.framing_of(!chunk.messages.empty());
    RecordWriter writer(table_->target, chunk, first_size(chunk, framing), out);
    ProtoRecords records(writer, chunk, advice(framing));
    const ProtoWriterTypes::value_type* last = nullptr;
    const auto read_framed = [&](std::string_view bytes, const ProtoWriterTypes::value_type& type) {
      if (!type.second.layout) return writer.reject(bytes, type.second.fault);
      records.read(*type.second.layout, bytes, bytes.substr(type.first.size()));
    };
    const auto read_key = [&](std::string_view key) {
      const ProtoWriterTypes::value_type* type = find_type(key_types_, key);
      if (type != nullptr) read_framed(key, *type);
      return type != nullptr;
    };
    const auto read_value = [&](std::string_view bytes) {
      if (framing == ProtoFraming::Message) return records.read(*table_->own, bytes, bytes);
      if (framing == ProtoFraming::Delimited) return read_delimited(bytes, records, writer);
      if (last == nullptr || !bytes.starts_with(last->first)) last = find_type(types_, bytes);
      if (last == nullptr) {
        return writer.reject(bytes,
                             "the message does not start with Confluent's zero byte, schema id and "
                             "message indexes; for bare messages, use the framing \"message\"");
      }
      read_framed(bytes, *last);
    };
    writer.for_each_message(read_value, read_key);
    writer.finish();
  }

 private:
  static size_t first_size(const InputChunk& chunk, ProtoFraming framing) {
    uint64_t size = chunk.bytes.size();
    if (framing == ProtoFraming::Delimited) {
      read_wire_varint(chunk.bytes.data(), chunk.bytes.data() + size, size);
      return size;
    }
    return size / std::max<size_t>(chunk.messages.size(), 1);
  }

  static std::string_view advice(ProtoFraming framing) {
    switch (framing) {
      case ProtoFraming::Message:
        return "check `type_name`, and `framing`, which is now \"message\"";
      case ProtoFraming::Delimited:
        return "check `type_name`, and `framing`, which is now \"delimited\"";
      default: return "check that it was written with this schema";
    }
  }

  static const ProtoWriterTypes::value_type* find_type(const ProtoWriterTypes& types,
                                                       std::string_view bytes) {
    ProtoFrame frame;
    const auto found = frame.read(bytes) ? types.find(frame.prefix) : types.end();
    return found == types.end() ? nullptr : &*found;
  }

  void read_delimited(std::string_view bytes, ProtoRecords& records, RecordWriter& writer) const {
    const char* end = bytes.data() + bytes.size();
    for (const char* at = bytes.data(); at != end;) {
      WireValue message;
      const char* next = read_wire_value(wire_tag(1, WireType::Bytes), at, end, message);
      if (next == nullptr) {
        return writer.reject({at, end},
                             "the input ends before this message does; if it is one bare message, "
                             "use the framing \"message\"");
      }
      records.read(*table_->own, {at, next}, message.bytes());
      at = next;
    }
  }

  std::shared_ptr<const ProtoTable> table_;
  ProtoWriterTypes types_;
  ProtoWriterTypes key_types_;
};

class ProtoFramer final : public Framer {
 public:
  ProtoFramer(std::shared_ptr<const ProtoTable> table, std::shared_ptr<SchemaRegistry> registry)
      : table_(std::move(table)), schemas_(std::move(registry)) {}

  Cut cut(std::string_view bytes, bool at_end, size_t max_records) override {
    if (table_->options.framing_of(false) == ProtoFraming::Delimited) {
      return cut_delimited(bytes, at_end, max_records);
    }
    if (!at_end || bytes.empty()) return {};
    observe_message(bytes);
    return {.size = bytes.size(), .records = 1};
  }

  void observe_message(std::string_view bytes) override {
    if (table_->options.framing_of(true) != ProtoFraming::Confluent) return;
    if (!last_prefix_.empty() && bytes.starts_with(last_prefix_)) return;
    ProtoFrame frame;
    if (!frame.read(bytes)) return;
    if (!types_.contains(frame.prefix)) {
      types_.emplace(frame.prefix, resolve(frame, false));
      decoder_ = nullptr;
    }
    last_prefix_ = frame.prefix;
  }

  void observe_key(std::string_view bytes) override {
    ProtoFrame frame;
    if (table_->options.framing_of(true) != ProtoFraming::Confluent || !frame.read(bytes) ||
        key_types_.contains(frame.prefix)) {
      return;
    }
    key_types_.emplace(frame.prefix, resolve(frame, true));
    decoder_ = nullptr;
  }

  std::string save() const override { return last_prefix_; }
  void restore(std::string_view state) override { observe_message(state); }

  std::shared_ptr<const Decoder> decoder() override {
    if (!decoder_) decoder_ = std::make_shared<ProtoDecoder>(table_, types_, key_types_);
    // A stream of junk would otherwise have each decoder copy ever more of it.
    if (constexpr size_t kMaxTypes = 1024; types_.size() + key_types_.size() > kMaxTypes) {
      types_.clear();
      key_types_.clear();
      last_prefix_.clear();
    }
    return decoder_;
  }

 private:
  static Cut cut_delimited(std::string_view bytes, bool at_end, size_t max_records) {
    const char* end = bytes.data() + bytes.size();
    Cut cut;
    for (; cut.records < max_records && cut.size < bytes.size(); ++cut.records) {
      uint64_t size = 0;
      const char* body = read_wire_varint(bytes.data() + cut.size, end, size);
      if (body == nullptr ? bytes.size() - cut.size >= kMaxVarintSize : size > kMaxRecordBytes) {
        // The messages before it are handed on first.
        if (cut.size != 0) break;
        throw RunError(fmt::format(
            "a message's length is malformed, or over the limit of {} MiB; is `framing` right?",
            kMaxRecordBytes >> 20));
      }
      // Each size tells where the next is, so without this the misses come one after another.
      if (constexpr size_t kAhead = 2048;
          size < kAhead / 2 && bytes.size() - cut.size > 2 * kAhead) {
        prefetch_bytes(bytes.data() + cut.size + kAhead, size);
      }
      const bool is_whole = body != nullptr && size <= static_cast<size_t>(end - body);
      if (!is_whole && !at_end) break;
      cut.size = is_whole ? body + size - bytes.data() : bytes.size();
    }
    return cut;
  }

  ProtoWriterType resolve(const ProtoFrame& frame, bool is_key) {
    const ProtoOptions& options = table_->options;
    try {
      if (!options.has_registry()) {
        if (is_key) throw ProtoError("a tombstone's key of this schema needs `registry_urls`");
        if (std::ranges::equal(frame.path(), options.type->indexes)) return {.layout = table_->own};
        throw ProtoError(fmt::format(
            "the message indexes are not those of {}; give the writer's whole .proto file, or "
            "`registry_urls`",
            options.type->name));
      }
      const ProtoSchema::Ptr& schema = schemas_.find(frame.schema_id);
      const ProtoMessage& type = schema->message_at(frame.path());
      if (!is_key) check_proto_type_name(options, type);
      return {schema, table_->lay_out(type)};
    } catch (const ProtoError& error) {
      return {.fault = fmt::format("schema {}: {}", frame.schema_id, error.what())};
    }
  }

  std::shared_ptr<const ProtoTable> table_;
  ProtoWriterSchemas schemas_;
  ProtoWriterTypes types_;
  ProtoWriterTypes key_types_;
  std::string last_prefix_;
  std::shared_ptr<const Decoder> decoder_;
};

class ProtoInput final : public InputFormat {
 public:
  explicit ProtoInput(ProtoInputOptions options) : options_(std::move(options)) { attach({}); }

  std::string check(const Schema& schema) const override {
    if (std::string fault = Mapping::check(options_, schema); !fault.empty()) return fault;
    try {
      const ProtoTable table(options_, {.schema = schema,
                                        .defaults = std::vector<Value>(schema.size()),
                                        .columns = first_columns(schema.size())});
      for (size_t column = 0; table.own && column < schema.size(); ++column) {
        if (table.own->has_column(column) || table.mapping.rule(column).matches_by_name()) continue;
        return fmt::format("column \"{}\": {} has no such field as `columns` names for it",
                           schema[column].name, options_.type->name);
      }
    } catch (const ProtoError& error) {
      return error.what();
    }
    return {};
  }

  bool has_lines() const override { return false; }
  bool can_delete() const override { return options_.weight_field.has_value(); }

  void attach(const FormatContext& context) override {
    if (options_.has_registry()) registry_ = std::make_shared<SchemaRegistry>(options_, context);
  }

  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<ProtoFramer>(std::make_shared<ProtoTable>(options_, target), registry_);
  }

  InferredTable infer(const Sample& sample) const override {
    if (options_.type != nullptr) return infer_from(*options_.type);
    // The last message has the newest schema, as a rule.
    for (size_t piece = sample.pieces.size(); piece-- > 0;) {
      ProtoFrame frame;
      if (!frame.read(sample.pieces[piece])) continue;
      try {
        const ProtoSchema::Ptr schema = ProtoWriterSchemas(registry_).find(frame.schema_id);
        return infer_from(options_.type_name.empty() ? schema->message_at(frame.path())
                                                     : schema->message(options_.type_name));
      } catch (const ProtoError& error) {
        throw RunError(fmt::format("schema {}: {}", frame.schema_id, error.what()));
      }
    }
    throw RunError("no message starts with a schema's id; give `proto_file` or `descriptor_file`");
  }

 private:
  InferredTable infer_from(const ProtoMessage& type) const {
    return infer_proto_table(type, options_.find_weight_field(type));
  }

  ProtoInputOptions options_;
  std::shared_ptr<SchemaRegistry> registry_;
};

}  // namespace

void register_protobuf_input(ConnectorRegistry& registry) {
  auto spec = with_registry(proto_spec<ProtoInputOptions>("Reads Protocol Buffers."));
  declare_mapping(spec, PathSyntax::JsonPath)
      .validate([](ProtoInputOptions& options, const OptionCheck& check) {
        load_proto_options(options, check, false);
      })
      .example("Each message by its writer's schema",
               R"({"registry_urls": ["http://127.0.0.1:8081"]})");
  registry.add_input_format<ProtoInput>(spec);
}

}  // namespace frun
