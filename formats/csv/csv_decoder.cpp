#include "formats/csv/csv_decoder.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <limits>

#include "core/connector/record_writer.hpp"
#include "core/connector/text_input.hpp"
#include "core/data/text_digits.hpp"
#include "core/data/unaligned.hpp"
#include "formats/csv/csv_marks.hpp"

namespace frun {
namespace {

/// Decodes one chunk. `read_plain_records` takes the records that hold no surprise, and leaves
/// each other one to `read_record`, which alone explains faults.
class CsvChunkReader {
 public:
  CsvChunkReader(const CsvReading& reading, const CsvLayout& layout, const InputChunk& chunk,
                 DecodeOutput& out)
      : reading_(reading),
        options_(reading.options),
        usual_layout_(layout),
        writer_(reading.target, chunk, find_line_break(chunk.bytes, 0) + 1, out) {
    use(layout);
  }

  void read_all(bool is_messages) {
    writer_.for_each_text([&](std::string_view text) { read(text, is_messages); });
    writer_.finish();
  }

 private:
  using Slot = RecordWriter::Slot;
  using Cursor = CsvMarks::Cursor;
  /// Small enough that sums of weights do not overflow.
  static constexpr int64_t kMaxWeight = std::numeric_limits<int32_t>::max();

  void read(std::string_view text, bool is_message) {
    size_t at = is_message ? start_message(text) : 0;
    CsvMarks marks(dialect_, text);
    const bool is_utf8 = marks.is_ascii() || simdjson::validate_utf8(text.data(), text.size());
    const bool may_be_plain = is_utf8 && layout_->copies.empty();
    while ((at = may_be_plain ? read_plain_records(text, at, marks.from(at))
                              : skip_line_breaks(text, at)) < text.size()) {
      const std::string_view record =
          text.substr(at, *CsvScanner().scan(dialect_, text.substr(at), true));
      at += record.size();
      if (record[0] == dialect_.comment) continue;
      if (is_utf8 || simdjson::validate_utf8(record.data(), record.size())) {
        read_record(record, !is_message && at == text.size());
      } else {
        writer_.reject(record, std::string(kInvalidUtf8Reason));
      }
    }
  }

  void use(const CsvLayout& layout) {
    layout_ = &layout;
    dialect_ = layout.dialect;
    fields_.clear();
    for (const std::optional<size_t> column : layout.columns) {
      fields_.push_back(column ? &writer_.slot(*column) : &writer_.ignored_slot());
    }
    const size_t ignored = std::count(layout.columns.begin(), layout.columns.end(), std::nullopt);
    gives_every_column_ = fields_.size() - ignored == reading_.target.schema.size();
    skips_empty_rows_ = options_.skip_empty_rows.value_or(!layout.header.empty());
    has_simple_fields_ = !dialect_.trim && !options_.null_values;
  }

  /// If the first message had a header, each may have one of its own. Returns the bytes before
  /// the rows.
  size_t start_message(std::string_view text) {
    if (layout_ != &usual_layout_) use(usual_layout_);
    const size_t skipped = *skip_csv_lines(text, options_.skip_rows, true);
    if (layout_->header.empty()) return skipped;
    const std::optional<std::string_view> first = next_csv_record(dialect_, text, skipped, true);
    if (!first) return skipped;
    if (*first == layout_->header) return first->end() - text.begin();
    if (has_value_like_number(*first)) return skipped;
    try {
      std::optional<CsvStart> start = find_csv_start(reading_, text.substr(skipped), true, false);
      if (!start || start->layout.header.empty()) return skipped;
      own_layout_ = std::move(start->layout);
      use(own_layout_);
      return skipped + start->size;
    } catch (const RunError& error) {
      writer_.reject(text, error.what());
      return text.size();
    }
  }

  /// A quick sign of a row that is no header.
  bool has_value_like_number(std::string_view record) const {
    const auto starts_number = [&](char before, char c) {
      return before == dialect_.delimiter && is_ascii_digit(c);
    };
    return is_ascii_digit(record[0]) ||
           std::ranges::adjacent_find(record, starts_number) != record.end();
  }

  /// Returns the offset of the first record that it leaves, or the text's size.
  size_t read_plain_records(std::string_view text, size_t at, Cursor cursor) {
    for (; at < text.size(); ++at) {
      if (is_line_break(text[at])) {
        cursor.next();
        continue;
      }
      const size_t end = text[at] == dialect_.comment ? 0 : read_plain_record(text, at, cursor);
      if (end == 0) {
        writer_.discard();
        return at;
      }
      at = end;
    }
    return text.size();
  }

  /// Returns the record's end, or 0.
  size_t read_plain_record(std::string_view text, size_t start, Cursor& cursor) {
    const char delimiter = dialect_.delimiter;
    const char* data = text.data();
    const size_t simple_below = has_simple_fields_ ? text.size() : 0;
    size_t end = start - 1;
    bool delimited = true;
    for (Slot* slot : fields_) {
      if (!delimited) return 0;
      const size_t at = end + 1;
      end = cursor.next();
      delimited = data[end] == delimiter;
      if (end < simple_below && (delimited || is_line_break(data[end])) &&
          try_store(*slot, {data + at, end - at})) [[likely]]
        continue;
      if (!read_field(*slot, text, at, end, cursor)) return 0;
      delimited = end < text.size() && data[end] == delimiter;
    }
    int64_t weight = 1;
    if (options_.weights) {
      if (!delimited) return 0;
      const size_t at = end + 1;
      end = cursor.next();
      if (!read_weight(text.substr(at, end - at), weight)) return 0;
    }
    if (end != text.size() && !is_line_break(data[end]) && !skip_surplus(text, end, cursor))
      return 0;
    const std::string_view record(data + start, end - start);
    if (repeats_header(record) || is_skipped_as_empty(record)) return 0;
    if (!(gives_every_column_ && weight == 1 && writer_.commit_whole(record)))
      commit(record, fields_.size(), weight);
    return end;
  }

  /// Moves `end`, the last field's, past unquoted fields that may follow it.
  bool skip_surplus(std::string_view text, size_t& end, Cursor& cursor) const {
    while (end != text.size() && !is_line_break(text[end])) {
      if (options_.weights || text[end] != dialect_.delimiter) return false;
      const size_t next = cursor.next();
      if (next != end + 1 && !layout_->is_open_ended) return false;
      end = next;
    }
    return true;
  }

  bool is_skipped_as_empty(std::string_view record) const {
    return (record[0] == dialect_.delimiter || record[0] == ' ') && skips_empty_rows_ &&
           fields_.size() > 1 && is_blank_csv_row(dialect_, record);
  }

  /// Reads the field at `at`. `end` is its first mark, and becomes its end.
  bool read_field(Slot& slot, std::string_view text, size_t at, size_t& end, Cursor& cursor) {
    const auto is_quote = [&](size_t mark) {
      return mark < text.size() && text[mark] == dialect_.quote && dialect_.quoting;
    };
    if (!dialect_.trim && !is_quote(end)) return store(slot, {text.substr(at, end - at)});
    if (!dialect_.trim && end == at && !dialect_.escape) {
      size_t close = 0;
      bool has_pairs = false;
      while (true) {
        close = cursor.next();
        while (close < text.size() && !is_quote(close)) close = cursor.next();
        if (close == text.size()) return false;
        end = cursor.next();
        if (end != close + 1 || !is_quote(end) || !dialect_.double_quote) break;
        has_pairs = true;
      }
      if (end == close + 1 && !is_quote(end) && close - at <= kMaxMultilineFieldBytes) {
        const std::string_view quoted(text.data() + at + 1, close - at - 1);
        if (has_pairs) return store(slot, {unescape_csv(dialect_, quoted, scratch_), true, false});
        return (has_simple_fields_ && try_store(slot, quoted)) || store(slot, {quoted, true});
      }
    }
    const std::optional<CsvField> field = read_csv_field(dialect_, text, at, scratch_);
    while (field && end < field->end) end = cursor.next();
    return field && store(slot, *field);
  }

  /// `is_unended`: it is a stream's last, and no line break follows it.
  void read_record(std::string_view record, bool is_unended) {
    if (fields_.size() > 1 && trim_ascii_space(record).empty() &&
        !record.starts_with(dialect_.delimiter))
      return;
    if (is_skipped_as_empty(record)) return;
    if (repeats_header(record)) return writer_.reject(record, "the row repeats the header");
    if (std::string fault = check_fields(record, is_unended); !fault.empty()) {
      return writer_.reject(record, std::move(fault));
    }
    int64_t weight = 1;
    size_t index = 0;
    for (size_t at = 0; at <= record.size(); ++index) {
      const CsvField field = *read_csv_field(dialect_, record, at, scratch_);
      at = field.end + 1;
      if (index == fields_.size()) {
        if (!options_.weights || read_weight(field.text, weight)) break;
        return writer_.reject(
            record, fmt::format("the weight \"{}\" is not a whole number within {} of zero",
                                excerpt(field.text), kMaxWeight));
      }
      if (!store_or_reject(record, *fields_[index], field)) return;
      for (const CsvLayout::Copy& copy : layout_->copies) {
        if (copy.field != index) continue;
        if (!store_or_reject(record, writer_.slot(copy.column), field)) return;
        writer_.claim(writer_.slot(copy.column));
      }
    }
    commit(record, index, weight);
  }

  bool store_or_reject(std::string_view record, Slot& slot, const CsvField& field) {
    if (store(slot, field)) return true;
    const DataType& type = slot.field().type;
    const bool may_mean_null = (type.is_numeric() || is_date_or_time(type)) &&
                               slot.field().nullable &&
                               std::ranges::none_of(field.text, is_ascii_digit);
    writer_.reject_value(record, slot, fmt::format("\"{}\"", field.text),
                         may_mean_null ? "if it means NULL, list it in `null_values`" : "");
    return false;
  }

  /// Why the record's fields cannot be told apart or matched with columns, or nothing.
  std::string check_fields(std::string_view record, bool is_unended) {
    size_t count = 0;
    size_t filled = 0;
    for (size_t at = 0; at <= record.size(); ++count) {
      const std::optional<CsvField> field = read_csv_field(dialect_, record, at, scratch_);
      if (!field) {
        return fmt::format("the quote that opens value {} is not closed at the value's end",
                           count + 1);
      }
      at = field->end + 1;
      if (field->quoted || !trim_ascii_space(field->text).empty()) filled = count + 1;
    }
    const size_t expected = fields_.size() + (options_.weights ? 1 : 0);
    if (count == expected) return {};
    if (count > expected && !options_.weights && (filled <= expected || layout_->is_open_ended))
      return {};
    // A text column would take a title, or a whole line with another delimiter, in silence.
    const Slot& first = *fields_[0];
    const bool takes_anything =
        !layout_->columns[0] || first.field().type.is_text() || has_other_delimiter(record);
    const bool seems_cut_off = count < expected && is_unended && !layout_->header.empty();
    const bool may_be_short =
        options_.flexible.value_or(!seems_cut_off && (count > 1 || !takes_anything));
    if (count < expected && may_be_short && !options_.weights) return {};

    std::string_view hint = "check its delimiters and quotes";
    if (count == 1 && has_other_delimiter(record)) {
      hint = "set `delimiter`";
    } else if (seems_cut_off) {
      hint = "the input ends here without a line break, so seems cut off; if not, set `flexible`";
    } else if (count == expected + 1 && !options_.weights) {
      hint = "quote a value that holds the delimiter, or set `weights` if the last one is a weight";
    } else if (count == 1 && !options_.weights && !options_.flexible) {
      hint = "remove it if it is a title or a note, or set `flexible`";
    }
    return fmt::format("the row has {} value{}, but the {} has {} column{}{}; {}", count,
                       count == 1 ? "" : "s", layout_->header.empty() ? "table" : "header",
                       fields_.size(), fields_.size() == 1 ? "" : "s",
                       options_.weights ? " and a weight follows" : "", hint);
  }

  /// As where files were joined. A single name may well be a value.
  bool repeats_header(std::string_view record) const {
    return record == layout_->header && layout_->named_columns >= 2;
  }

  bool has_other_delimiter(std::string_view record) const {
    return !options_.given_delimiter &&
           record.find_first_of(kCommonCsvDelimiters) != std::string_view::npos;
  }

  /// The part of `store` that makes no call. False says nothing of the value.
  bool try_store(Slot& slot, std::string_view text) {
    if (slot.kind() != Slot::Kind::Integer)
      return !spells_csv_null(text) && writer_.try_text(slot, text);
    if (text.size() - 1 >= 8) return false;
    // The chunk's padding lets it load a whole word.
    const uint64_t digits = (load_unaligned<uint64_t>(text.data()) ^ kEightZeroChars)
                            << (64 - 8 * text.size());
    return non_digits(digits) == 0 &&
           writer_.set_integer(slot, static_cast<int64_t>(number_from_digits(digits)));
  }

  /// Quotes, or NOT NULL, make a string of what would be NULL, and JSON's null of `null`.
  bool store(Slot& slot, const CsvField& field) {
    if (&slot == &writer_.ignored_slot()) return true;
    const Field& column = slot.field();
    const bool is_string = column.type.is_text() || column.type.is_binary() ||
                           (column.type.id == TypeId::Variant && field.text == "null");
    const bool trims = !is_string && slot.kind() != Slot::Kind::Skipped;
    if (options_.spells_null(trims ? trim_ascii_space(field.text) : field.text,
                             is_string && field.quoted) &&
        (!is_string || column.nullable)) {
      writer_.set_null(slot);
      return true;
    }
    return field.in_place ? writer_.set_text(slot, field.text)
                          : writer_.copy_text(slot, field.text);
  }

  static bool read_weight(std::string_view text, int64_t& weight) {
    return read_integer(text, weight) && magnitude(weight) <= kMaxWeight;
  }

  /// The record has set its first `count` fields.
  void commit(std::string_view record, size_t count, int64_t weight) {
    if (weight == 0) return writer_.discard();
    for (size_t i = 0; i < count; ++i) {
      if (layout_->columns[i]) writer_.claim(*fields_[i]);
    }
    writer_.commit(record, weight > 0 ? ChangeKind::Insert : ChangeKind::Delete, std::abs(weight));
  }

  const CsvReading& reading_;
  const CsvInputOptions& options_;
  const CsvLayout& usual_layout_;
  CsvLayout own_layout_;
  RecordWriter writer_;
  /// The rest follows from this.
  const CsvLayout* layout_ = nullptr;
  CsvDialect dialect_;
  std::vector<Slot*> fields_;
  bool gives_every_column_ = false;
  bool skips_empty_rows_ = false;
  /// `try_store` may take a field as it is written.
  bool has_simple_fields_ = false;
  std::string scratch_;
};

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(std::shared_ptr<const CsvReading> reading, CsvLayout layout)
      : reading_(std::move(reading)), layout_(std::move(layout)) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    CsvChunkReader(*reading_, layout_, chunk, out).read_all(!chunk.messages.empty());
  }

 private:
  std::shared_ptr<const CsvReading> reading_;
  CsvLayout layout_;
};

}  // namespace

std::shared_ptr<const Decoder> make_csv_decoder(std::shared_ptr<const CsvReading> reading,
                                                CsvLayout layout) {
  return std::make_shared<CsvDecoder>(std::move(reading), std::move(layout));
}

}  // namespace frun
