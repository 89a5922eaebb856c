#include "transports/redis/redis_format.hpp"

#include <numeric>

#include "core/connector/column_text.hpp"
#include "core/connector/row_changes.hpp"

namespace frun {
namespace {

/// Appends `kind`, `count` and a line break, which start an array or a string.
char* write_resp_count(ChangeWriter& writer, char* at, char kind, size_t count) {
  at = writer.reserve(at, kMaxScalarTextSize);
  *at++ = kind;
  return std::copy_n("\r\n", 2, write_integer(at, static_cast<int64_t>(count)));
}

char* write_resp_string(ChangeWriter& writer, char* at, std::string_view text) {
  at = append_text(writer, write_resp_count(writer, at, '$', text.size()), text);
  return append_text(writer, at, "\r\n");
}

/// The keys of one batch's rows.
class RedisKeys {
 public:
  RedisKeys(const EncodeTarget& target, const RedisKeyStyle& style, const Batch& batch)
      : style_(style), key_(style.key_prefix) {
    for (const size_t column : *target.key) {
      columns_.emplace_back(target.schema[column].type, batch.columns[column]);
    }
  }

  /// Valid until the next call.
  std::string_view of(size_t row) {
    key_.resize(style_.key_prefix.size());
    for (ColumnText& column : columns_) {
      if (&column != columns_.data()) key_ += style_.key_separator;
      if (column.is_null(row)) {
        key_ += "\\N";
      } else if (columns_.size() == 1) {
        append_whole(text_of(column, row));
      } else {
        append_part(text_of(column, row));
      }
    }
    return key_;
  }

 private:
  std::string_view text_of(ColumnText& column, size_t row) {
    if (column.type().is_nested()) return column.json(row);
    if (column.type().physical() == Physical::String) return column.value<StringRef>(row).view();
    return {scalar_.data(), column.write_scalar(scalar_.data(), row)};
  }

  /// Only what looks like NULL, or like that escaped, gets a backslash.
  void append_whole(std::string_view text) {
    if (text.size() > 1 && text.back() == 'N' && text.find_first_not_of('\\') == text.size() - 1) {
      key_ += '\\';
    }
    key_ += text;
  }

  /// Escaping only whole separators would not do: with "::", ("a:", "b") would meet ("a", ":b").
  void append_part(std::string_view text) {
    for (const char byte : text) {
      if (byte == '\\' || byte == style_.key_separator[0]) key_ += '\\';
      key_ += byte;
    }
  }

  const RedisKeyStyle& style_;
  std::vector<ColumnText> columns_;
  std::string key_;
  std::array<char, kMaxScalarTextSize> scalar_{};
};

class RedisEncoder final : public Encoder {
 public:
  RedisEncoder(EncodeTarget target, RedisKeyStyle style, std::unique_ptr<Encoder> values)
      : target_(std::move(target)), style_(std::move(style)), values_(std::move(values)) {
    if (target_.key->empty() && style_.key_prefix.empty()) style_.key_prefix = target_.view;
  }

  void encode(const Batch& batch, std::span<const uint64_t> /*key_hashes*/,
              OutputChunk& out) const override {
    std::vector<RowIndex> deleted;
    std::vector<RowIndex> set;
    for (const OutputChange& change : list_changes(batch, *target_.key)) {
      (change.after ? set : deleted).push_back(static_cast<RowIndex>(change.row()));
    }
    RedisKeys keys(target_, style_, batch);
    ChangeWriter writer(grouping_, 1, {}, out);
    if (!deleted.empty()) {
      char* at = begin_command(writer, "DEL", deleted.size());
      for (const RowIndex row : deleted) at = write_resp_string(writer, at, keys.of(row));
      writer.end_record(at, 0);
    }
    if (!set.empty()) {
      const OutputChunk values = encode_values(batch.gather(set));
      char* at = begin_command(writer, "MSET", 2 * set.size());
      for (size_t i = 0; i < set.size(); ++i) {
        at = write_resp_string(writer, at, keys.of(set[i]));
        at = write_resp_string(writer, at, values.message(i));
      }
      writer.end_record(at, 0);
    }
    writer.finish();
  }

 private:
  static char* begin_command(ChangeWriter& writer, std::string_view name, size_t arguments) {
    char* at = write_resp_count(writer, writer.begin_record(0), '*', 1 + arguments);
    return write_resp_string(writer, at, name);
  }

  /// One message for each row.
  OutputChunk encode_values(Batch rows) const {
    rows.weights = Batch::unit_weights();
    // Rows share a message only if these are equal.
    std::vector<uint64_t> apart(rows.size);
    std::iota(apart.begin(), apart.end(), 0);
    OutputChunk values;
    values_->encode(rows, apart, values);
    if (values.message_ends.size() != rows.size) {
      throw RunError("this format does not write one value for each row");
    }
    return values;
  }

  EncodeTarget target_;
  RedisKeyStyle style_;
  std::unique_ptr<Encoder> values_;
  ChangeGrouping grouping_{.messages = true, .max_records = 1};
};

class RedisFormat final : public OutputFormat {
 public:
  RedisFormat(std::unique_ptr<OutputFormat> values, RedisKeyStyle style)
      : values_(std::move(values)), style_(std::move(style)) {}

  std::string check(const EncodeTarget& target) const override {
    if (std::string fault = values_->check(as_contents(target)); !fault.empty()) return fault;
    if (target.key) return {};
    return "Redis needs a key for each row, and none is known to be unique; name its columns in "
           "the JSON format's `key_fields`, or give the connector an `index`";
  }

  std::vector<size_t> key_columns(const Schema& schema) const override {
    return values_->key_columns(schema);
  }
  /// Where nothing is deleted, a later row may simply replace its key's earlier one.
  bool pairs_changes(const EncodeTarget& target) const override { return !target.append_only; }
  void attach(const FormatContext& context) override { values_->attach(context); }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    return std::make_unique<RedisEncoder>(target, style_,
                                          values_->make_encoder(as_contents(target)));
  }

 private:
  static EncodeTarget as_contents(EncodeTarget target) {
    target.append_only = target.final_contents = true;
    return target;
  }

  std::unique_ptr<OutputFormat> values_;
  RedisKeyStyle style_;
};

}  // namespace

std::unique_ptr<OutputFormat> make_redis_format(std::unique_ptr<OutputFormat> values,
                                                RedisKeyStyle style) {
  return std::make_unique<RedisFormat>(std::move(values), std::move(style));
}

}  // namespace frun
