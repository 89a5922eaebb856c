#include "transports/kafka/message_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/data/column_list.hpp"
#include "core/data/column_matcher.hpp"
#include "core/data/nested.hpp"
#include "core/functions/coercion.hpp"
#include "core/functions/evaluator.hpp"

namespace frun {
namespace {

bool holds_bytes(const DataType& type) { return type.is_text() || type.is_binary(); }

bool holds_headers(const DataType& type) {
  const DataType& pair = type.id == TypeId::Array ? type.element() : type;
  return pair.id == (type.id == TypeId::Array ? TypeId::Row : TypeId::Map) &&
         pair.fields().size() == 2 && pair.fields()[0].type.is_text() &&
         holds_bytes(pair.fields()[1].type);
}

/// MessageColumns, found in a view.
struct MessageLayout {
  MessageLayout(const MessageColumns& names, const EncodeTarget& view) : values(view) {
    const ColumnMatcher matcher(view.schema);
    const auto find = [&](const char* option, const std::string& name, const char* wanted,
                          auto fits) -> std::optional<size_t> {
      if (name.empty()) return std::nullopt;
      const std::optional<size_t> column = matcher.find(name);
      if (!column) {
        fault = fmt::format("`{}` is \"{}\", but there is no such column", option, name);
      } else if (const DataType& type = view.schema[*column].type; !std::invoke(fits, type)) {
        fault = fmt::format("`{}` must be {}, but \"{}\" is {}", option, wanted, name,
                            type.to_string());
      }
      return column;
    };
    key = find("key_column", names.key_column, "of a type other than VARIANT",
               [](const DataType& type) { return type.id != TypeId::Variant; });
    headers = find("headers_column", names.headers_column,
                   "a MAP from VARCHAR to VARCHAR or VARBINARY, or an ARRAY of ROWs of such a pair",
                   holds_headers);
    timestamp =
        find("timestamp_column", names.timestamp_column, "a TIMESTAMP", &DataType::is_timestamp);
    partition =
        find("partition_column", names.partition_column, "an integer", [](const DataType& type) {
          return type.is_integer() && type.physical() == Physical::Int64;
        });
    if (fault.empty()) leave_out_of_values(view);
  }

  std::optional<size_t> key;
  std::optional<size_t> headers;
  std::optional<size_t> timestamp;
  std::optional<size_t> partition;
  /// The view as the format sees it, and the columns that it has.
  EncodeTarget values;
  std::vector<size_t> value_columns;
  /// Why the names do not fit the view, or nothing.
  std::string fault;

 private:
  void leave_out_of_values(const EncodeTarget& view) {
    value_columns = first_columns(view.schema.size());
    std::erase_if(value_columns, [&](size_t column) {
      return (column == headers || column == partition) && column != key &&
             std::ranges::count(view.index, column) == 0;
    });
    if (value_columns.empty()) fault = "no column is left for the messages' values";
    values.schema = project_schema(view.schema, value_columns);
    for (size_t& column : values.index) column = position_of(column, value_columns);
    values.key = view.index.empty() ? std::nullopt : std::optional(values.index);
    values.is_keyed_by_sink = key.has_value();
    values.traces_rows = true;
  }
};

class MessageEncoder final : public Encoder {
 public:
  MessageEncoder(Schema schema, MessageLayout layout, std::unique_ptr<Encoder> values)
      : schema_(std::move(schema)), layout_(std::move(layout)), values_(std::move(values)) {
    if (!layout_.key) return;
    const DataType& type = schema_[*layout_.key].type;
    key_ = make_column(*layout_.key, type, true);
    if (!holds_bytes(type)) key_ = make_cast(key_, kVarcharType);
  }

  /// `out` is empty.
  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    // With each row's number for its hash, the format tells which row each message holds.
    std::vector<uint64_t> numbers(batch.size);
    std::iota(numbers.begin(), numbers.end(), 0);
    values_->encode(batch.project(layout_.value_columns), numbers, out);
    const std::vector<uint64_t> rows = std::exchange(out.key_hashes, {});
    FRUN_ASSERT(rows.size() == out.message_ends.size());

    if (key_) add_keys(batch, rows, out);
    if (layout_.headers) add_headers(batch.columns[*layout_.headers], rows, out);
    if (layout_.timestamp) add_timestamps(batch.columns[*layout_.timestamp], rows, out);
    if (layout_.partition) {
      add_partitions(batch.columns[*layout_.partition], rows, out);
    } else if (!key_hashes.empty()) {
      add_key_hashes(key_hashes, rows, out);
    }
  }

  void sequence(OutputChunk& chunk) override { values_->sequence(chunk); }

 private:
  using Rows = std::span<const uint64_t>;

  void add_keys(const Batch& batch, Rows rows, OutputChunk& out) const {
    RowErrors errors;
    const Column column = evaluate(*key_, batch, RowMask::all(), errors);
    if (!errors.list.empty()) refuse(*layout_.key, "has a value too long for a key");
    const ColumnView<StringRef> keys = column.view<StringRef>();
    out.keys.clear();
    out.key_ends.resize(rows.size());
    out.nulls.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      out.keys += keys[rows[i]].view();
      out.key_ends[i] = out.keys.size();
      if (column.is_null(rows[i])) out.nulls[i] |= OutputChunk::NullKey;
    }
  }

  void add_headers(const Column& column, Rows rows, OutputChunk& out) const {
    const bool is_map = schema_[*layout_.headers].type.id == TypeId::Map;
    ItemWriter lists;
    out.header_ends.reserve(rows.size());
    for (const size_t row : rows) {
      lists.begin_list();
      if (const Item headers = item_at(column, row); !headers.is_null()) {
        for (ItemReader items(headers); !items.at_end();) {
          is_map ? add_header(items, lists) : add_header(items.next(), lists);
        }
      }
      lists.end_list();
      out.header_ends.push_back(lists.size());
    }
    out.headers = lists.bytes();
  }

  void add_header(Item pair, ItemWriter& list) const {
    if (pair.is_null()) return;
    ItemReader parts(pair);
    add_header(parts, list);
  }

  void add_header(ItemReader& parts, ItemWriter& list) const {
    const Item name = parts.next();
    if (name.is_null()) refuse(*layout_.headers, "has a header whose name is NULL");
    list.add(name);
    list.add(parts.next());
  }

  void add_timestamps(const Column& column, Rows rows, OutputChunk& out) const {
    constexpr int64_t kMicros = 1000;
    const ColumnView<int64_t> times = column.view<int64_t>();
    out.timestamps.reserve(rows.size());
    for (const size_t row : rows) {
      if (times[row] < 0) refuse(*layout_.timestamp, "has a time before 1970");
      out.timestamps.push_back(times[row] / kMicros);
    }
  }

  void add_partitions(const Column& column, Rows rows, OutputChunk& out) const {
    const ColumnView<int64_t> partitions = column.view<int64_t>();
    out.key_hashes.reserve(rows.size());
    for (const size_t row : rows) {
      if (partitions[row] < 0) refuse(*layout_.partition, "has a negative partition");
      out.key_hashes.push_back(column.is_null(row) ? OutputChunk::kByKey : partitions[row]);
    }
  }

  /// For messages that have no key to be placed by. A whole row is none.
  void add_key_hashes(std::span<const uint64_t> key_hashes, Rows rows, OutputChunk& out) const {
    const bool has_keys = key_ || (!out.key_ends.empty() && !layout_.values.index.empty());
    out.key_hashes.reserve(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool has_key = has_keys && (out.nulls[i] & OutputChunk::NullKey) == 0;
      out.key_hashes.push_back(has_key ? OutputChunk::kByKey : key_hashes[rows[i]]);
    }
  }

  [[noreturn]] void refuse(size_t column, std::string_view fault) const {
    throw RunError(
        fmt::format("column \"{}\" {}, which Kafka cannot take", schema_[column].name, fault));
  }

  Schema schema_;
  MessageLayout layout_;
  std::unique_ptr<Encoder> values_;
  ExprPtr key_;
};

class MessageFormat final : public OutputFormat {
 public:
  MessageFormat(std::unique_ptr<OutputFormat> values, MessageColumns columns)
      : values_(std::move(values)), columns_(std::move(columns)) {}

  std::string check(const EncodeTarget& target) const override {
    const MessageLayout layout(columns_, target);
    if (!layout.fault.empty()) return layout.fault;
    // An update would otherwise leave the old row under its old key, or in its old partition.
    if (values_->pairs_changes(layout.values)) {
      if (layout.key && target.index != std::vector{*layout.key}) {
        return "`key_column` must be the one column of the `index`, since an update replaces its "
               "key's last message";
      }
      if (layout.partition && std::ranges::count(target.index, *layout.partition) == 0) {
        return "`partition_column` must be part of the `index`, since an update replaces its "
               "key's last message";
      }
    }
    return values_->check(layout.values);
  }

  bool pairs_changes(const EncodeTarget& target) const override {
    const MessageLayout layout(columns_, target);
    return layout.fault.empty() && values_->pairs_changes(layout.values);
  }

  std::vector<size_t> key_columns(const Schema& schema) const override {
    return values_->key_columns(schema);
  }

  void attach(const FormatContext& context) override { values_->attach(context); }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    const MessageLayout layout(columns_, target);
    return std::make_unique<MessageEncoder>(target.schema, layout,
                                            values_->make_encoder(layout.values));
  }

 private:
  std::unique_ptr<OutputFormat> values_;
  MessageColumns columns_;
};

}  // namespace

std::unique_ptr<OutputFormat> with_message_columns(std::unique_ptr<OutputFormat> format,
                                                   const MessageColumns& columns) {
  if (columns.key_column.empty() && columns.headers_column.empty() &&
      columns.timestamp_column.empty() && columns.partition_column.empty()) {
    return format;
  }
  return std::make_unique<MessageFormat>(std::move(format), columns);
}

}  // namespace frun
