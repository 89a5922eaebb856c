#include <fmt/core.h>

#include "core/connector/random_id.hpp"
#include "core/connector/registry.hpp"
#include "core/connector/row_changes.hpp"
#include "core/data/column_list.hpp"
#include "formats/json/connect_schema.hpp"
#include "formats/json/json.hpp"
#include "formats/json/json_options.hpp"
#include "formats/json/json_row_writer.hpp"

namespace frun {
namespace {

constexpr std::string_view kConnectFlavorName = "kafka_connect_json_converter";

struct JsonOutputOptions : JsonOptions, PackingOptions {
  bool quote_decimals = false;
  std::vector<std::string> key_fields;
  bool tombstones = true;

  const JsonFlavor& flavor() const {
    if (json_flavor != nullptr) return *json_flavor;
    if (update_format == JsonForm::Debezium) return json_flavor_named(kConnectFlavorName);
    return json_flavor_named(update_format == JsonForm::Snowflake ? "snowflake" : "default");
  }

  bool packs_changes() const { return array || buffer_size_records.value_or(1) != 1; }

  ChangeGrouping json_grouping(const EncodeTarget& target) const {
    ChangeGrouping groups = grouping(target);
    if (!array) return groups;
    groups.open = "[";
    groups.separator = ",";
    groups.close = "]\n";
    return groups;
  }

  /// `text`, as the end of a record.
  JsonFragment closing(const std::string& text) const {
    return JsonFragment(array ? text : text + '\n');
  }
};

/// Writes the forms that have one row in a record.
class JsonEncoder : public Encoder {
 public:
  /// What stands around a row's members.
  struct Wrapping {
    std::string opening;
    std::string closing;
  };

  JsonEncoder(const EncodeTarget& target, const JsonOutputOptions& options, const Wrapping& insert,
              const Wrapping& erase)
      : rows_(target.schema, options.flavor(), options.quote_decimals),
        grouping_(options.json_grouping(target)),
        has_weights_(options.update_format == JsonForm::Weighted && !target.final_contents),
        insert_{JsonFragment(insert.opening), options.closing(insert.closing)},
        delete_{JsonFragment(erase.opening), options.closing(erase.closing)} {}

  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    JsonRowWriter::Rows rows = rows_.prepare(batch);
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    ChangeWriter writer(grouping_, batch.size, key_hashes, out);
    for (size_t row = 0; row < batch.size; ++row) {
      const int64_t weight = weights[row];
      if (weight == 0) continue;
      const auto& [opening, closing] = weight > 0 ? insert_ : delete_;
      char* at = writer.begin_record(row);
      if (has_weights_) {
        at = write_integer(writer.reserve(weight_.append(writer, at), kMaxScalarTextSize), weight);
      }
      at = closing.append(writer, rows_.write(writer, opening.append(writer, at), rows, row));
      writer.end_record(at, row, has_weights_ ? 1 : static_cast<uint64_t>(magnitude(weight)));
    }
    writer.finish();
  }

 private:
  JsonRowWriter rows_;
  ChangeGrouping grouping_;
  bool has_weights_;
  JsonFragment weight_{R"({"weight":)"};
  std::pair<JsonFragment, JsonFragment> insert_;
  std::pair<JsonFragment, JsonFragment> delete_;
};

/// Workers leave a zero byte, which JSON has nowhere else, where each record's number belongs.
class SnowflakeEncoder final : public JsonEncoder {
 public:
  SnowflakeEncoder(const EncodeTarget& target, const JsonOutputOptions& options, uint64_t stream)
      : JsonEncoder(target, options, wrapping("insert", stream), wrapping("delete", stream)) {}

  void sequence(OutputChunk& chunk) override {
    std::string numbered;
    auto end = chunk.message_ends.begin();
    for (size_t at = 0; at < chunk.bytes.size();) {
      const size_t gap = std::min(chunk.bytes.find('\0', at), chunk.bytes.size());
      for (; end != chunk.message_ends.end() && *end <= gap; ++end) *end += numbered.size() - at;
      numbered.append(chunk.bytes, at, gap - at);
      if (gap != chunk.bytes.size()) numbered += std::to_string(next_number_++);
      at = gap + 1;
    }
    chunk.bytes = std::move(numbered);
  }

 private:
  static Wrapping wrapping(std::string_view action, uint64_t stream) {
    return {"{", fmt::format(R"(,"__action":"{}","__stream_id":{},"__seq_number":{}}})", action,
                             stream, '\0')};
  }

  uint64_t next_number_ = 0;
};

/// Writes a message for each key of the `index`: its new row, or a tombstone.
class JsonUpsertEncoder final : public Encoder {
 public:
  JsonUpsertEncoder(const EncodeTarget& target, const JsonOutputOptions& options)
      : target_(target),
        rows_(target.schema, options.flavor(), options.quote_decimals),
        keys_(project_schema(target.schema, target.index), options.flavor(),
              options.quote_decimals) {}

  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    JsonRowWriter::Rows rows = rows_.prepare(batch);
    const Batch key_columns = batch.project(target_.index);
    JsonRowWriter::Rows keys = keys_.prepare(key_columns);
    if (!target_.traces_rows) key_hashes = {};
    ChangeWriter writer(grouping_, batch.size, key_hashes, out);
    KeyWriter key_writer(batch.size);
    for (const OutputChange& change : list_changes(batch, target_.index)) {
      const size_t row = change.row();
      char* at = writer.begin_record(row);
      if (change.after) {
        at = closing_.append(writer, rows_.write(writer, opening_.append(writer, at), rows, row));
      }
      writer.end_record(at, row, change.copies);
      key_writer.add(row, change.copies, [&](ChangeWriter& key, char* start) {
        return append_text(key, keys_.write(key, opening_.append(key, start), keys, row), "}");
      });
    }
    writer.finish();
    key_writer.finish(out);
  }

 private:
  EncodeTarget target_;
  ChangeGrouping grouping_{.messages = true, .max_records = 1};
  JsonRowWriter rows_;
  JsonRowWriter keys_;
  JsonFragment opening_{"{"};
  JsonFragment closing_{"}\n"};
};

class DebeziumJsonEncoder final : public Encoder {
 public:
  DebeziumJsonEncoder(const EncodeTarget& target, const JsonOutputOptions& options)
      : target_(target),
        key_(key_of(target)),
        adds_tombstones_(options.tombstones && target.messages && !target.index.empty()),
        grouping_(options.json_grouping(target)),
        rows_(target.schema, options.flavor(), options.quote_decimals),
        keys_(key_schema(), options.flavor(), options.quote_decimals),
        opening_(envelope(options, connect_envelope_schema(target.schema)) + R"("op":")"),
        key_opening_(envelope(options, connect_key_schema(key_schema()))),
        closing_(options.closing("}}")) {}

  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    JsonRowWriter::Rows rows = rows_.prepare(batch);
    JsonRowWriter::Rows keys = keys_.prepare(batch.project(key_));
    // A whole row is no key to place a message by.
    if (!target_.index.empty() && !target_.traces_rows) key_hashes = {};
    ChangeWriter writer(grouping_, batch.size, key_hashes, out);
    KeyWriter key_writer(batch.size);
    for (const OutputChange& change : list_changes(batch, target_.index)) {
      const size_t row = change.row();
      writer.end_record(write_event(writer, writer.begin_record(row), rows, change), row,
                        change.copies);
      if (!target_.messages) continue;
      const bool adds_tombstone = adds_tombstones_ && !change.after;
      if (adds_tombstone) writer.end_record(writer.begin_record(row), row);
      key_writer.add(row, change.copies + (adds_tombstone ? 1 : 0),
                     [&](ChangeWriter& key, char* at) {
                       at = keys_.write(key, key_opening_.append(key, at), keys, row);
                       return append_text(key, at, "}}");
                     });
    }
    writer.finish();
    key_writer.finish(out);
  }

 private:
  static std::vector<size_t> key_of(const EncodeTarget& target) {
    if (!target.messages) return {};
    return target.index.empty() ? first_columns(target.schema.size()) : target.index;
  }

  Schema key_schema() const { return project_schema(target_.schema, key_); }

  static std::string envelope(const JsonOutputOptions& options, const std::string& schema) {
    if (&options.flavor() != &json_flavor_named(kConnectFlavorName)) return R"({"payload":{)";
    return fmt::format(R"({{"schema":{},"payload":{{)", schema);
  }

  char* write_event(ChangeWriter& writer, char* at, JsonRowWriter::Rows& rows,
                    const OutputChange& change) const {
    at = append_text(writer, opening_.append(writer, at), change.spelled("c\"", "u\"", "d\""));
    const auto write_row = [&](std::string_view opening, std::optional<RowIndex> row) {
      if (!row) return;
      at = append_text(writer, rows_.write(writer, append_text(writer, at, opening), rows, *row),
                       "}");
    };
    write_row(R"(,"before":{)", change.before);
    write_row(R"(,"after":{)", change.after);
    return closing_.append(writer, at);
  }

  EncodeTarget target_;
  std::vector<size_t> key_;
  bool adds_tombstones_;
  ChangeGrouping grouping_;
  JsonRowWriter rows_;
  JsonRowWriter keys_;
  JsonFragment opening_;
  JsonFragment key_opening_;
  JsonFragment closing_;
};

class JsonOutput final : public OutputFormat {
 public:
  explicit JsonOutput(JsonOutputOptions options) : options_(std::move(options)) {}

  std::string_view media_type() const override { return "application/json"; }

  std::vector<size_t> key_columns(const Schema& schema) const override {
    const ColumnMatcher matcher(schema);
    std::vector<size_t> columns;
    for (const std::string& name : options_.key_fields) {
      if (const std::optional<size_t> column = matcher.find(name)) columns.push_back(*column);
    }
    return columns;
  }

  std::string check(const EncodeTarget& target) const override {
    for (const std::string& name : options_.key_fields) {
      if (ColumnMatcher(target.schema).find(name)) continue;
      return fmt::format("`key_fields` names \"{}\", which is none of its columns", name);
    }
    if (!options_.key_fields.empty() && options_.update_format != JsonForm::Debezium &&
        !target.final_contents) {
      return "key_fields needs update_format debezium, or redis_output";
    }
    if (!options_.key_fields.empty() && key_columns(target.schema) != target.index) {
      return "`key_fields` differs from the connector's `index`; keep one of them";
    }
    if (options_.update_format == JsonForm::Debezium && target.messages &&
        options_.packs_changes()) {
      return "a Debezium message holds one change, so takes no `array` or `buffer_size_records`";
    }
    if (options_.update_format != JsonForm::Plain || writes_upserts(target)) return {};
    return check_only_inserts(
        target, target.topic.empty() ? "`update_format: raw`"
                                     : "`update_format: raw`, unless the output has an `index` and "
                                       "one change in each message,");
  }

  bool pairs_changes(const EncodeTarget& target) const override {
    return writes_upserts(target) && target.has_updates();
  }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    if (writes_upserts(target)) return std::make_unique<JsonUpsertEncoder>(target, options_);
    const auto wrapped = [&](const char* insert, const char* erase, const char* closing) {
      return std::make_unique<JsonEncoder>(target, options_, JsonEncoder::Wrapping{insert, closing},
                                           JsonEncoder::Wrapping{erase, closing});
    };
    switch (target.final_contents ? JsonForm::Plain
                                  : options_.update_format.value_or(JsonForm::Envelope)) {
      case JsonForm::Plain: return wrapped("{", "{", "}");
      case JsonForm::Envelope: return wrapped(R"({"insert":{)", R"({"delete":{)", "}}");
      case JsonForm::Weighted: return wrapped(R"(,"data":{)", R"(,"data":{)", "}}");
      case JsonForm::Debezium: return std::make_unique<DebeziumJsonEncoder>(target, options_);
      case JsonForm::Snowflake:
        return std::make_unique<SnowflakeEncoder>(target, options_,
                                                  static_cast<int64_t>(random_bits() >> 1));
    }
    FRUN_UNREACHABLE();
  }

 private:
  bool writes_upserts(const EncodeTarget& target) const {
    return options_.update_format == JsonForm::Plain && target.takes_upserts() &&
           !options_.packs_changes();
  }

  JsonOutputOptions options_;
};

}  // namespace

void register_json_output(ConnectorRegistry& registry) {
  using Options = JsonOutputOptions;
  registry.add_output_format<JsonOutput>(
      with_packing(json_spec<Options>(
                       "Writes one compact JSON object for each change.", true,
                       "Write each message, or each line of a stream, as an array of changes."))
          .choice("decimals", &Options::quote_decimals, "How DECIMAL values are written.",
                  {{"number", false}, {"string", true}})
          .optional(
              "key_fields", &Options::key_fields,
              "The columns of a Debezium message's key, or of a Redis key. Unset, those of the "
              "`index`; else all for Debezium, and the view's unique key for Redis.")
          .optional("tombstones", &Options::tombstones,
                    "With `key_fields` or an `index`, a tombstone follows each Debezium delete.")
          .example("Decimals that survive a reader of floats", R"({"decimals": "string"})")
          .example("Changes for Debezium's JDBC sink",
                   R"({"update_format": "debezium", "key_fields": ["id"]})"));
}

}  // namespace frun
