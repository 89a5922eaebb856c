#include <fmt/core.h>

#include "core/connector/registry.hpp"
#include "formats/avro/avro.hpp"
#include "formats/avro/avro_cursor.hpp"
#include "formats/avro/avro_decoders.hpp"
#include "formats/avro/avro_inference.hpp"
#include "formats/avro/avro_options.hpp"
#include "formats/registry/confluent_frame.hpp"

namespace frun {
namespace {

struct AvroInputOptions : AvroOptions, MappingOptions {};

constexpr const char* kNoAvroSchema =
    "the input is no Avro container file, so its records need `schema`, or its messages "
    "`registry_urls`";

/// Throws AvroSchemaError.
AvroSchemaPtr parse_registered_avro(const RegisteredSchema& schema) {
  if (schema.type != SchemaType::Avro) {
    throw AvroSchemaError(fmt::format("it is {}, not Avro", schema_type_name(schema.type)));
  }
  return std::make_shared<AvroSchema>(schema.text, schema.dependencies);
}

/// A byte stream is a container file, or else bare records of the given schema.
class AvroFramer final : public Framer {
 public:
  AvroFramer(std::shared_ptr<const AvroDestination> destination, const AvroInputOptions& options,
             SchemaRegistry* registry)
      : destination_(std::move(destination)),
        given_(options.schema),
        registry_(registry),
        writers_{.has_ids = !options.skip_schema_id} {}

  Cut cut(std::string_view bytes, bool at_end, size_t max_records) override {
    if (!container_ && !is_bare_ && kAvroMagic.starts_with(bytes) && !at_end) return {};
    // Containers that were joined end to end make one stream.
    if (!is_bare_ && bytes.starts_with(kAvroMagic)) return cut_header(bytes, at_end);
    if (container_) return cut_blocks(bytes, at_end, max_records);
    if (!given_) throw RunError(kNoAvroSchema);
    is_bare_ = true;
    return cut_records(bytes, at_end, max_records);
  }

  void observe_message(std::string_view bytes) override {
    if (given_) return;
    if (registry_ == nullptr) throw RunError("Avro messages need `registry_urls` or `schema`");
    const std::optional<uint32_t> id = confluent_schema_id(bytes);
    if (!id || id == last_id_) return;
    if (!writers_.registered.contains(*id)) learn_writer(*id, destination_, writers_.registered);
    last_id_ = id;
  }

  void observe_key(std::string_view bytes) override {
    const std::optional<uint32_t> id = confluent_schema_id(bytes);
    if (registry_ == nullptr || !id || writers_.registered_keys.contains(*id)) return;
    learn_writer(*id,
                 std::make_shared<AvroDestination>(AvroDestination{
                     destination_->target, destination_->mapping, false, /*is_keys=*/true}),
                 writers_.registered_keys);
  }

  std::string save() const override { return is_bare_ ? std::string(kBareState) : header_; }

  void restore(std::string_view state) override {
    is_bare_ = state == kBareState;
    if (is_bare_ || state.empty() || state == header_) return;
    const std::string padded = std::string(state) + std::string(kChunkPadding, '\0');
    cut_header({padded.data(), state.size()}, true);
  }

  std::shared_ptr<const Decoder> decoder() override {
    if (decoder_) return decoder_;
    if (given_) writers_.given = std::make_shared<AvroPlan>(given_, destination_);
    return decoder_ = make_avro_record_decoder(destination_, writers_);
  }

 private:
  static constexpr std::string_view kBareState = "bare";

  void learn_writer(uint32_t id, const std::shared_ptr<const AvroDestination>& destination,
                    std::map<uint32_t, AvroWriters::Writer>& known) {
    const std::shared_ptr<const RegisteredSchema> schema = registry_->find(id);
    if (!schema) return;
    AvroWriters::Writer& writer = known[id];
    try {
      writer.plan = std::make_shared<AvroPlan>(parse_registered_avro(*schema), destination);
    } catch (const AvroSchemaError& error) {
      writer.fault = fmt::format("cannot use schema {}: {}", id, error.what());
    }
    decoder_.reset();
  }

  Cut cut_header(std::string_view bytes, bool at_end) {
    std::string_view rest = bytes;
    std::optional<AvroContainer> container = AvroContainer::take_header(rest);
    if (!container && at_end) throw RunError("the Avro file is cut off in its header");
    if (!container) return {};
    try {
      auto plan =
          std::make_shared<AvroPlan>(std::make_shared<AvroSchema>(container->schema), destination_);
      decoder_ = make_avro_block_decoder(destination_, *container, std::move(plan));
    } catch (const AvroSchemaError& error) {
      throw RunError(fmt::format("cannot use the Avro file's schema: {}", error.what()));
    }
    container_ = std::move(container);
    header_ = container_->header();
    return {.skip = bytes.size() - rest.size()};
  }

  /// Takes whole blocks, so may pass `max_records`.
  Cut cut_blocks(std::string_view bytes, bool at_end, size_t max_records) const {
    const size_t max_blocks = container_->codec == AvroCodec::Null ? kNoLimit : kMaxPackedBlocks;
    Cut cut;
    for (size_t blocks = 0; blocks < max_blocks && cut.records < max_records; ++blocks) {
      const std::string_view rest = bytes.substr(cut.size);
      if (kAvroMagic.starts_with(rest.substr(0, kAvroMagic.size())) && (!at_end || blocks > 0))
        break;
      std::optional<AvroContainer::Block> block;
      try {
        block = container_->first_block(rest);
      } catch (const RunError&) {
        // The blocks before it are handed on first.
        if (blocks == 0) throw;
        break;
      }
      if (!block) return at_end ? Cut{.size = bytes.size(), .records = cut.records + 1} : cut;
      cut.size += block->size;
      cut.records += std::min(block->records, kMaxRecordBytes);
    }
    return cut;
  }

  Cut cut_records(std::string_view bytes, bool at_end, size_t max_records) const {
    AvroWalker walker;
    walker.start(bytes);
    Cut cut;
    for (; cut.size < bytes.size() && cut.records < max_records; ++cut.records) {
      std::string_view header;
      const bool whole =
          walker.in.read_fixed(writers_.has_ids ? kConfluentHeaderSize : 0, header) &&
          (!writers_.has_ids || confluent_schema_id(header)) && walker.skip(given_->root(), 0) &&
          walker.in.at() != &bytes[cut.size];
      if (whole) {
        cut.size = bytes.size() - walker.in.left();
      } else if (cut.size != 0 || (walker.in.is_cut_off() && !at_end)) {
        break;
      } else if (walker.in.is_cut_off()) {
        cut.size = bytes.size();
      } else {
        throw RunError(fmt::format(
            "cannot find where the next record starts, because of {}{}", walker.take_fault(),
            writers_.has_ids ? "; for bare records, set `skip_schema_id`" : ""));
      }
    }
    return cut;
  }

  std::shared_ptr<const AvroDestination> destination_;
  AvroSchemaPtr given_;
  SchemaRegistry* registry_;
  AvroWriters writers_;
  std::optional<uint32_t> last_id_;
  bool is_bare_ = false;
  std::optional<AvroContainer> container_;
  std::string header_;
  std::shared_ptr<const Decoder> decoder_;
};

class AvroInput final : public InputFormat {
 public:
  explicit AvroInput(AvroInputOptions options) : options_(std::move(options)) { attach({}); }

  std::string check(const Schema& schema) const override {
    std::string fault = Mapping::check(options_, schema);
    if (!fault.empty() || !options_.schema) return fault;
    try {
      const AvroPlan trial(options_.schema, destination({.schema = schema}));
    } catch (const AvroSchemaError& error) {
      return error.what();
    }
    return {};
  }

  bool has_lines() const override { return false; }
  bool can_delete() const override { return is_debezium(); }
  bool needs_history() const override { return is_debezium(); }

  std::vector<MetadataField> metadata() const override {
    if (options_.skip_schema_id) return {};
    return {{"avro_schema_id", MetadataField::Kind::SchemaId}};
  }

  void attach(const FormatContext& context) override {
    if (options_.has_registry()) registry_ = std::make_unique<SchemaRegistry>(options_, context);
  }

  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<AvroFramer>(destination(target), options_, registry_.get());
  }

  InferredTable infer(const Sample& sample) const override {
    try {
      return infer_from(sampled_schema(sample)->root());
    } catch (const AvroSchemaError& error) {
      throw RunError(fmt::format("cannot use the Avro schema: {}", error.what()));
    }
  }

 private:
  bool is_debezium() const { return options_.update_format == AvroForm::Debezium; }

  std::shared_ptr<const AvroDestination> destination(const DecodeTarget& target) const {
    const Mapping mapping(options_, target.schema);
    return std::make_shared<AvroDestination>(
        AvroDestination{mapping.applied_to(target), mapping, is_debezium()});
  }

  /// Of messages, that of the last one, which is likely the newest.
  AvroSchemaPtr sampled_schema(const Sample& sample) const {
    if (!sample.is_messages && !sample.pieces.empty() && sample.pieces[0].starts_with(kAvroMagic)) {
      std::string_view bytes = sample.pieces[0];
      const std::optional<AvroContainer> container = AvroContainer::take_header(bytes);
      if (!container) throw RunError("the Avro file is cut off in its header");
      return std::make_shared<AvroSchema>(container->schema);
    }
    if (options_.schema) return options_.schema;
    if (!registry_ || !sample.is_messages) throw RunError(kNoAvroSchema);
    for (size_t i = sample.pieces.size(); i-- > 0;) {
      const std::optional<uint32_t> id = confluent_schema_id(sample.pieces[i]);
      if (const auto schema = id ? registry_->find(*id) : nullptr) {
        return parse_registered_avro(*schema);
      }
    }
    throw RunError("no message starts with the id of a schema that the registry has");
  }

  InferredTable infer_from(const AvroNode& root) const {
    const auto has = [&](const char* field) { return root.field_index(field) < root.names.size(); };
    const bool looks_like_debezium = root.name.ends_with("Envelope") && has("before") && has("op");
    if (!is_debezium() && !looks_like_debezium) return infer_avro_table(root);
    InferredTable table =
        infer_avro_table(root.members[find_debezium_envelope(root).after]->without_null());
    if (!is_debezium()) table.options.emplace_back("update_format", "debezium");
    table.notes.emplace_back(
        "Give the table the source's PRIMARY KEY, unless every change has its whole old row.");
    return table;
  }

  AvroInputOptions options_;
  std::unique_ptr<SchemaRegistry> registry_;
};

void check_avro_input_options(const AvroInputOptions& options, const OptionCheck& check) {
  check_avro_options(options, check);
  if (options.schema && options.has_registry()) {
    check.fail("registry_urls", "an input takes a schema or a registry, not both");
  } else if (options.skip_schema_id && !options.schema) {
    check.fail("skip_schema_id", "records without a schema's id need schema");
  }
}

}  // namespace

void register_avro_input(ConnectorRegistry& registry) {
  auto spec =
      avro_spec<AvroInputOptions>("Reads Avro container files, or messages of one record each.",
                                  "The writer's schema, as JSON. A container file brings its own.",
                                  {{"raw", AvroForm::Raw}, {"debezium", AvroForm::Debezium}});
  registry.add_input_format<AvroInput>(
      declare_truncate(declare_mapping(spec, PathSyntax::JsonPath))
          .validate(check_avro_input_options)
          .example(
              "Debezium's changes, by way of a registry",
              R"({"update_format": "debezium", "registry_urls": ["http://127.0.0.1:18081"]})"));
}

}  // namespace frun
