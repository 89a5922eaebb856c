#include "transports/postgres/postgres_encoder.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>

#include "core/connector/column_text.hpp"
#include "core/connector/row_changes.hpp"

namespace frun {
namespace {

/// Writes the lines of one batch.
class PostgresLineWriter {
 public:
  PostgresLineWriter(const Schema& schema, const PostgresLayout& layout, const Batch& batch,
                     OutputChunk& out)
      : schema_(schema),
        layout_(layout),
        columns_(ColumnText::of(schema, batch)),
        writer_(ungrouped_, batch.size, {}, out) {
    if (layout.mode == Mode::Log) time_ = time_now();
  }

  void write(const OutputChange& change) {
    const size_t row = change.row();
    std::span<const PostgresLayout::Column> columns = layout_.columns;
    char* at = writer_.begin_record(row);
    if (layout_.mode == Mode::Keyed && !change.after) {
      at = append_text(writer_, at, kDeleteMark);
      columns = columns.first(layout_.key_size);
    } else if (layout_.mode == Mode::Keyed && (change.before || !index_finds(row))) {
      at = append_text(writer_, at, kUpsertMark);
    }
    for (const PostgresLayout::Column& column : columns) {
      at = writer_.reserve(at, kValueRoom);
      at = write_value(at, column, row);
      *at++ = '\t';
    }
    if (layout_.mode == Mode::Log) {
      at = append_text(writer_, append_text(writer_, at, change.spelled("i\t", "u\t", "d\t")),
                       time_);
    } else if (!columns.empty()) {
      --at;
    }
    writer_.end_record(append_text(writer_, at, "\n"), row, change.copies);
  }

  void finish() { writer_.finish(); }

 private:
  using Mode = PostgresLayout::Mode;
  static constexpr size_t kValueRoom = kMaxScalarTextSize + 4;

  std::string time_now() const {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const int64_t micros = now / std::chrono::microseconds(1);
    std::array<char, kMaxScalarTextSize> text{};
    return {text.data(),
            (layout_.logs_timestamps ? write_timestamp : write_integer)(text.data(), micros)};
  }

  /// Whether a unique index would notice that the table has the row's key already.
  bool index_finds(size_t row) const {
    for (size_t key = 0; key < layout_.key_size; ++key) {
      if (columns_[layout_.columns[key].index].is_null(row)) return false;
    }
    return layout_.key_size != 0;
  }

  char* write_value(char* at, const PostgresLayout::Column& place, size_t row) {
    ColumnText& column = columns_[place.index];
    const DataType& type = column.type();
    if (column.is_null(row)) return std::ranges::copy(kCopyNull, at).out;
    if (type.physical() != Physical::String) {
      char* end = column.write_scalar(at, row);
      return type.is_timestamp() || type.id == TypeId::Date ? with_postgres_year(at, end) : end;
    }
    const StringRef& value = column.value<StringRef>(row);
    if (type.is_nested()) {
      return write_escaped(at, place, texts_.text(type, place.shape, Item(value.view())));
    }
    at = writer_.reserve(at, 2 * value.size() + kValueRoom);
    if (type.is_binary()) return write_hex(std::copy_n(R"(\\x)", 3, at), value.view());
    if (copy_if_plain(at, value, CopySpecial())) return at + value.size();
    return write_escaped(at, place, value.view());
  }

  char* write_escaped(char* at, const PostgresLayout::Column& place, std::string_view text) {
    if (text.find('\0') != text.npos) {
      throw RunError(
          fmt::format("column \"{}\" holds a NUL character, which PostgreSQL cannot store: \"{}\"\n"
                      "  hint: remove it in the view, or write the column as VARBINARY",
                      schema_[place.index].name, excerpt(text)));
    }
    return write_copy_escaped(writer_.reserve(at, 2 * text.size() + kValueRoom), text);
  }

  const Schema& schema_;
  const PostgresLayout& layout_;
  std::vector<ColumnText> columns_;
  ChangeGrouping ungrouped_;
  ChangeWriter writer_;
  PostgresTextWriter texts_;
  std::string time_;
};

class PostgresEncoder final : public Encoder {
 public:
  PostgresEncoder(const EncodeTarget& target, const PostgresLayout& layout)
      : schema_(target.schema), key_(target.key.value_or(std::vector<size_t>())), layout_(layout) {}

  void encode(const Batch& batch, std::span<const uint64_t> /*key_hashes*/,
              OutputChunk& out) const override {
    PostgresLineWriter lines(schema_, layout_, batch, out);
    for (const OutputChange& change : list_changes(batch, key_)) lines.write(change);
    lines.finish();
  }

 private:
  Schema schema_;
  std::vector<size_t> key_;
  const PostgresLayout& layout_;
};

}  // namespace

std::unique_ptr<Encoder> make_postgres_encoder(const EncodeTarget& target,
                                               const PostgresLayout& layout) {
  return std::make_unique<PostgresEncoder>(target, layout);
}

}  // namespace frun
