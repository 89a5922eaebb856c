#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "core/connector/registry.hpp"
#include "core/connector/row_changes.hpp"
#include "core/data/column_matcher.hpp"
#include "formats/avro/avro.hpp"
#include "formats/avro/avro_container.hpp"
#include "formats/avro/avro_cursor.hpp"
#include "formats/avro/avro_options.hpp"
#include "formats/avro/avro_view_schema.hpp"
#include "formats/avro/avro_writing.hpp"
#include "formats/registry/confluent_frame.hpp"

namespace frun {
namespace {

struct AvroOutputOptions : AvroOptions {
  std::optional<bool> key_mode;
  std::string cdc_field;
  std::string space;
  std::optional<SubjectStrategy> subject_name_strategy;
  std::optional<AvroCodec> codec;
  bool tombstones = true;
  std::optional<int32_t> threads;

  SubjectStrategy strategy() const {
    return subject_name_strategy.value_or(update_format == AvroForm::Raw ? SubjectStrategy::Record
                                                                         : SubjectStrategy::Topic);
  }
};

/// The schema of a message's value or key, and how rows become that.
struct AvroPart {
  AvroSchemaPtr schema;
  std::vector<AvroWriting> fields;
  /// What precedes each record.
  std::string header;
};

/// Throws AvroSchemaError.
AvroPart plan_avro_values(const EncodeTarget& target, const AvroOutputOptions& options) {
  const AvroViewSchema view{target.view, options.space, target.schema};
  const bool is_debezium = options.update_format == AvroForm::Debezium;
  if (!options.cdc_field.empty() && ColumnMatcher(target.schema).find(options.cdc_field)) {
    throw AvroSchemaError(fmt::format("cdc_field \"{}\" is one of its columns", options.cdc_field));
  }
  AvroPart part{options.schema
                    ? options.schema
                    : std::make_shared<AvroSchema>(is_debezium ? view.envelope()
                                                               : view.record(options.cdc_field))};
  const AvroNode& root = part.schema->root();
  part.fields = plan_avro_fields(is_debezium ? root.members[0]->without_null() : root,
                                 target.schema, options.cdc_field);
  if (!options.cdc_field.empty() &&
      (root.names.back() != options.cdc_field || root.members.back()->type != AvroType::String)) {
    throw AvroSchemaError(
        fmt::format("the schema's last field must be the string \"{}\", which is "
                    "its cdc_field",
                    options.cdc_field));
  }
  return part;
}

/// Throws AvroSchemaError.
std::optional<AvroPart> plan_avro_keys(const EncodeTarget& target,
                                       const AvroOutputOptions& options) {
  if (!target.messages || target.index.empty() || !options.key_mode.value_or(true)) return {};
  Schema columns;
  for (const size_t column : target.index) columns.push_back(target.schema[column]);
  AvroPart part{std::make_shared<AvroSchema>(
      AvroViewSchema{target.index_name, options.space, columns}.record())};
  part.fields = plan_avro_fields(part.schema->root(), columns);
  for (AvroWriting& field : part.fields) field.source = target.index[field.source];
  return part;
}

class AvroEncoder final : public Encoder {
 public:
  AvroEncoder(const EncodeTarget& target, const AvroOutputOptions& options, AvroPart values,
              std::optional<AvroPart> keys)
      : target_(target),
        form_(options.update_format),
        has_cdc_field_(!options.cdc_field.empty()),
        adds_tombstones_(form_ == AvroForm::Debezium && options.tombstones && keys),
        grouping_{.messages = target.messages, .max_records = 1},
        values_(std::move(values)),
        keys_(std::move(keys)) {
    if (target.messages) return;
    container_ =
        AvroContainer::for_writing(values_.schema->text(), options.codec.value_or(AvroCodec::Null));
  }

  std::string header() const override { return container_ ? container_->header() : ""; }

  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    const std::vector<OutputChange> changes = list_changes(batch, target_.index);
    AvroValueWriter values(target_.schema, batch);
    if (!container_) return encode_messages(changes, values, batch.size, key_hashes, out);
    // Blocks stay well under what readers hold in memory, ours included.
    constexpr size_t kFullBlockBytes = size_t{1} << 20;
    for (auto change = changes.begin(); change != changes.end();) {
      OutputChunk block;
      ChangeWriter writer(grouping_, batch.size, {}, block);
      size_t count = 0;
      for (; change != changes.end() && block.bytes.size() < kFullBlockBytes; ++change) {
        char* end = write_change(writer, writer.begin_record(change->row()), values, *change);
        writer.end_record(end, change->row(), change->copies);
        count += change->copies;
      }
      writer.finish();
      container_->append_block(out.bytes, count, block.bytes);
    }
  }

 private:
  void encode_messages(const std::vector<OutputChange>& changes, AvroValueWriter& values,
                       size_t rows, std::span<const uint64_t> key_hashes, OutputChunk& out) const {
    if (keys_ && !target_.traces_rows) key_hashes = {};
    ChangeWriter writer(grouping_, rows, key_hashes, out);
    KeyWriter keys(rows);
    for (const OutputChange& change : changes) {
      const size_t row = change.row();
      char* at = writer.begin_record(row);
      if (change.after || form_ != AvroForm::ConfluentJdbc) {
        at = write_change(writer, append_text(writer, at, values_.header), values, change);
      }
      writer.end_record(at, row, change.copies);
      const bool adds_tombstone = adds_tombstones_ && !change.after;
      if (adds_tombstone) writer.end_record(writer.begin_record(row), row);
      if (form_ == AvroForm::Raw) {
        out.operations.insert(out.operations.end(), change.copies,
                              change.spelled("insert", "update", "delete"));
      }
      if (!keys_) continue;
      keys.add(row, change.copies + (adds_tombstone ? 1 : 0), [&](ChangeWriter& key, char* start) {
        return values.write_fields(key, append_text(key, start, keys_->header), keys_->fields, row);
      });
    }
    writer.finish();
    keys.finish(out);
  }

  char* write_change(ChangeWriter& writer, char* at, AvroValueWriter& values,
                     const OutputChange& change) const {
    // \2 is the number 1: a union's second branch, or the length of a one-letter string.
    if (form_ != AvroForm::Debezium) {
      at = values.write_fields(writer, at, values_.fields, change.row());
      return has_cdc_field_ ? append_text(writer, at, change.spelled("\2I", "\2U", "\2D")) : at;
    }
    for (const std::optional<RowIndex>& row : {change.before, change.after}) {
      at = write_avro_long(writer.reserve(at, 1), row ? 1 : 0);
      if (row) at = values.write_fields(writer, at, values_.fields, *row);
    }
    return append_text(writer, at, change.spelled("\2c", "\2u", "\2d"));
  }

  EncodeTarget target_;
  AvroForm form_;
  bool has_cdc_field_;
  bool adds_tombstones_;
  ChangeGrouping grouping_;
  AvroPart values_;
  std::optional<AvroPart> keys_;
  std::optional<AvroContainer> container_;
};

class AvroOutput final : public OutputFormat {
 public:
  explicit AvroOutput(AvroOutputOptions options) : options_(std::move(options)) {}

  std::string check(const EncodeTarget& target) const override {
    std::string fault = target.messages ? check_messages(target) : check_stream(target);
    if (!fault.empty()) return fault;
    try {
      plan_avro_values(target, options_);
      plan_avro_keys(target, options_);
    } catch (const AvroSchemaError& error) {
      return error.what();
    }
    return {};
  }

  bool pairs_changes(const EncodeTarget& target) const override {
    return target.messages && target.has_updates() && options_.update_format != AvroForm::Debezium;
  }

  void attach(const FormatContext& context) override { context_ = context; }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    AvroPart values = plan_avro_values(target, options_);
    std::optional<AvroPart> keys = plan_avro_keys(target, options_);
    SchemaRegistry registry(options_, context_);
    const auto identify = [&](AvroPart& part, bool is_key) {
      const std::string subject =
          subject_name(options_.strategy(), target.topic, part.schema->root().name, is_key);
      const uint32_t id = options_.has_registry()
                              ? registry.publish(subject, SchemaType::Avro, part.schema->text())
                              : 0;
      if (!options_.skip_schema_id) part.header = confluent_header(id);
    };
    if (target.messages) identify(values, false);
    if (keys) identify(*keys, true);
    return std::make_unique<AvroEncoder>(target, options_, std::move(values), std::move(keys));
  }

 private:
  std::string check_messages(const EncodeTarget& target) const {
    if (options_.codec) return "`codec` is for container files, and this output writes messages";
    if (target.index.empty() &&
        (options_.update_format == AvroForm::ConfluentJdbc || options_.key_mode == true)) {
      return "the messages' keys need an `index`; add CREATE INDEX, and name it in the connector";
    }
    if (options_.has_registry() && options_.strategy() != SubjectStrategy::Record &&
        target.topic.empty()) {
      return "this `subject_name_strategy` needs a topic; set it to `record_name`";
    }
    // Only a topic carries the header or the tombstone that tells a delete.
    return target.topic.empty() ? check_deletes(target) : "";
  }

  std::string check_stream(const EncodeTarget& target) const {
    if (options_.has_registry() || options_.skip_schema_id || options_.key_mode == true ||
        options_.update_format == AvroForm::ConfluentJdbc) {
      return "this output writes a container file, which holds its own schema and has no keys, so "
             "it takes no `registry_urls`, `skip_schema_id`, `key_mode` or `confluent_jdbc`";
    }
    return check_deletes(target);
  }

  std::string check_deletes(const EncodeTarget& target) const {
    if (options_.update_format == AvroForm::Debezium || !options_.cdc_field.empty()) return {};
    return check_only_inserts(target, "Avro without `cdc_field` or `update_format: debezium`");
  }

  AvroOutputOptions options_;
  FormatContext context_;
};

void check_avro_output_options(const AvroOutputOptions& options, const OptionCheck& check) {
  check_avro_options(options, check);
  for (const char* name : {"key_mode", "cdc_field"}) {
    if (options.update_format != AvroForm::Raw && check.given(name) != nullptr) {
      check.fail(name, fmt::format("{} needs update_format raw", name));
    }
  }
  if (options.schema && options.update_format == AvroForm::Debezium) {
    check.fail("update_format", "Debezium's schema is made from the view, so takes no schema");
  }
  const std::vector<std::string> parts = absl::StrSplit(options.space, '.');
  if (!options.space.empty() && !std::ranges::all_of(parts, is_avro_name)) {
    check.fail("namespace", "a namespace is names of letters, digits and _, joined by dots");
  }
}

}  // namespace

void register_avro_output(ConnectorRegistry& registry) {
  using Options = AvroOutputOptions;
  auto spec = avro_spec<Options>("Writes an Avro container file, or a message for each change.",
                                 "The schema to write, as JSON. Unset, it is made from the view.",
                                 {{"raw", AvroForm::Raw},
                                  {"debezium", AvroForm::Debezium},
                                  {"confluent_jdbc", AvroForm::ConfluentJdbc}});
  registry.add_output_format<AvroOutput>(
      with_subject_strategy(std::move(spec), &Options::subject_name_strategy,
                            "the record's name for `raw`, and else the topic's.")
          .choice("key_mode", &Options::key_mode,
                  "Whether `raw` messages have the `index` as their key. Unset, if there is one.",
                  {{"none", false}, {"key_fields", true}})
          .optional("cdc_field", &Options::cdc_field,
                    "A last field for `raw` records, which holds `I`, `U` or `D`.")
          .optional("namespace", &Options::space, "The namespace of the schemas that are made.")
          .optional("tombstones", &Options::tombstones,
                    "A Debezium delete that has a key is followed by a tombstone.")
          .choice("codec", &Options::codec,
                  "How a container file is compressed. Unset, not at all.",
                  {{"null", AvroCodec::Null},
                   {"deflate", AvroCodec::Deflate},
                   {"snappy", AvroCodec::Snappy},
                   {"zstandard", AvroCodec::Zstandard}})
          .optional("threads", &Options::threads, "Feldera's tuning; has no effect.", at_least(1))
          .validate(check_avro_output_options)
          .example("Messages whose schema is registered",
                   R"({"registry_urls": ["http://127.0.0.1:18081"], )"
                   R"("subject_name_strategy": "topic_name"})"));
}

}  // namespace frun
