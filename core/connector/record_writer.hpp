#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/input_format.hpp"
#include "core/connector/metadata_defaults.hpp"
#include "core/connector/source_value.hpp"
#include "core/connector/text_input.hpp"
#include "core/connector/timestamp_text.hpp"
#include "core/data/json_reader.hpp"

namespace frun {

enum class ChangeKind : uint8_t { Insert, Delete, Update };

/// Turns the records of one chunk into batches, whatever their format.
///
/// For each record, a decoder `claim`s and sets the fields that it finds, in any order, and then
/// calls `commit`, `reject` or `discard`. Absent fields, NOT NULL and what the table allows are
/// dealt with here. A column that is not decoded is still checked for NULL, but not for its type.
class RecordWriter {
 public:
  /// Where the values of one column go.
  class Slot {
   public:
    /// What decoders tell apart.
    enum class Kind : uint8_t { Skipped, Text, Integer, Timestamp, Binary, Nested, Other };

    Kind kind() const { return kind_; }
    const Field& field() const { return *field_; }
    /// A column whose times are not read by default is Other or Nested.
    const TimeReading& times() const { return *times_; }
    /// Its default differs from row to row, so only the writer can set it.
    bool has_metadata_default() const { return has_metadata_default_; }

   private:
    friend class RecordWriter;

    template <class T>
    T& value(size_t row) const {
      return static_cast<T*>(values_)[row];
    }

    Kind kind_ = Kind::Skipped;
    bool is_key_ = false;
    bool has_metadata_default_ = false;
    bool is_formatted_time_ = false;
    /// The last record that gave this field, and the last that gave it as NULL.
    uint32_t given_in_ = 0;
    uint32_t null_in_ = 0;
    int64_t min_ = 0;
    int64_t max_ = 0;
    void* values_ = nullptr;
    ColumnBuilder* builder_ = nullptr;
    const Field* field_ = nullptr;
    const TimeReading* times_ = nullptr;
    TimestampReader timestamps_;
  };

  /// `record_size` is a guess at a record's bytes, which sizes the first batch.
  RecordWriter(const DecodeTarget& target, const InputChunk& chunk, size_t record_size,
               DecodeOutput& out);

  /// Reads a tombstone's key as a record, and commits or rejects it. False, with no field set, if
  /// the key is not in the format's own syntax.
  using ReadKey = std::function<bool(std::string_view key)>;

  /// Calls `read` with each message that has a value, or once with a piece of a byte stream. Where
  /// it `follows_messages`, a message's records must be ended during that call.
  template <class Read>
  void for_each_message(Read&& read, const ReadKey& read_key = {}) {
    frun::for_each_message(chunk_, [&](std::string_view bytes) {
      if (envelopes_.empty() || !envelopes_[message_].is_tombstone) {
        read(bytes);
      } else {
        read_tombstone(bytes, read_key);
      }
      ++message_;
    });
  }
  /// The same, without the byte-order mark that may start a message.
  template <class Read>
  void for_each_text(Read&& read, const ReadKey& read_key = {}) {
    const bool is_stream = chunk_.messages.empty();
    for_each_message(
        [&](std::string_view text) { read(is_stream ? text : without_byte_order_mark(text)); },
        read_key);
  }
  /// Those that a tombstone's key must give: the primary key's, unless the metadata gives them.
  std::span<const size_t> key_columns() const { return key_columns_; }
  bool follows_messages() const { return target_.metadata || !envelopes_.empty(); }

  Slot& slot(size_t column) { return slots_[column]; }
  /// For fields that are no column. It takes any value, and is never claimed.
  Slot& ignored_slot() { return ignored_; }

  /// Comes before setting a field. False if this record has already given it.
  bool claim(Slot& slot) {
    if (slot.given_in_ == record_) return false;
    slot.given_in_ = record_;
    ++given_;
    return true;
  }
  bool has_fields() const { return given_ != 0; }

  void set_null(Slot& slot);

  /// For an Integer slot. False if the value is out of its range.
  bool set_integer(Slot& slot, int64_t value) const {
    slot.value<int64_t>(row_) = value;
    return value >= slot.min_ && value <= slot.max_;
  }

  /// Sets any slot from valid UTF-8 that lies in the chunk; a Binary one from hexadecimal digits,
  /// and a Nested one from JSON. False if the text is no value of the slot's type.
  bool set_text(Slot& slot, std::string_view text) {
    return try_text(slot, text) || convert(slot, text);
  }
  /// As `set_text`, for a number or a word of the format's own syntax, to which no
  /// `decimal_separator` applies.
  bool set_literal(Slot& slot, std::string_view text) {
    return try_text(slot, text) || convert_plain(slot, text);
  }
  /// The part of `set_text` that makes no call, for inner loops. False says nothing of the text.
  bool try_text(Slot& slot, std::string_view text) const {
    if (slot.kind_ == Slot::Kind::Text) {
      set_bytes(slot, text);
      return true;
    }
    return slot.kind_ == Slot::Kind::Skipped ||
           (slot.kind_ == Slot::Kind::Timestamp &&
            slot.timestamps_.read_in_same_minute(text, slot.value<int64_t>(row_)));
  }
  /// As `set_text`, for text that lies elsewhere.
  bool copy_text(Slot& slot, std::string_view text);

  /// For a Text or Binary slot: bytes that lie in the chunk, and bytes that lie elsewhere.
  void set_bytes(Slot& slot, std::string_view bytes) const {
    slot.value<StringRef>(row_) = StringRef::from_padded(bytes);
  }
  void copy_bytes(Slot& slot, std::string_view bytes) const {
    slot.builder_->set_string(row_, bytes);
  }

  /// Sets any slot from a copy of `value`, as `add_converted` fits it. False if it does not fit.
  bool set_value(Slot& slot, const SourceValue& value);
  /// For a slot that is not Skipped: a value of the column's physical type, which the caller has
  /// checked against its SQL type.
  template <class T>
  void set_stored(Slot& slot, T value) {
    if constexpr (std::is_same_v<T, double>) value = canonical(value);
    slot.value<T>(row_) = value;
  }

  /// For a slot that is not Skipped: a copy of an item of its type, which may be NULL.
  void set_item(Slot& slot, Item item);
  JsonReader& json() { return json_ ? *json_ : make_json(); }
  /// As `json`, and reads times as `slot` does.
  JsonReader& json(const Slot& slot) {
    json_times_ = slot.times_;
    return json();
  }

  /// Ends the record, as a row or as a reject. `record` lies in the chunk. `count` is positive.
  void commit(std::string_view record, ChangeKind kind = ChangeKind::Insert, int64_t count = 1) {
    const bool whole = given_ == whole_fields_ && kind == ChangeKind::Insert && count == 1;
    if ((whole && !has_forbidden_null_) || complete(record, kind, count)) append(record);
  }
  /// Inserts a record that has set every column once, without claims. If a NULL forbids that, it
  /// does nothing and returns false.
  bool commit_whole(std::string_view record) {
    if (has_forbidden_null_) return false;
    append(record);
    return true;
  }
  /// Why `commit` would reject the record, or nothing.
  std::string refusal(ChangeKind kind) const;
  void reject(std::string_view record, std::string reason);
  /// As DecodeOutput::halt, for a record of which no field was set.
  void halt(std::string_view record, std::string reason) { out_.halt(record, std::move(reason)); }
  /// Rejects the record because `value`, as it should be shown, does not fit `slot`. For a
  /// Nested one, the reason is that of the last failure of `json`.
  void reject_value(std::string_view record, const Slot& slot, std::string_view value,
                    std::string_view hint = {});
  /// Forgets the fields given so far.
  void discard();

  /// Hands on the last batch.
  void finish();

 private:
  bool convert(Slot& slot, std::string_view text) {
    return target_.decimal_separator ? convert_local(slot, text) : convert_plain(slot, text);
  }
  bool convert_local(Slot& slot, std::string_view text);
  bool convert_plain(Slot& slot, std::string_view text);
  JsonReader& make_json();
  /// Fills in what the record left out. False if it was rejected.
  bool complete(std::string_view record, ChangeKind kind, int64_t count);
  std::string column_refusal(size_t column, ChangeKind kind) const;
  void mark_updated_columns();
  /// What a record of this kind does to the table.
  ChangeKind effect_of(ChangeKind kind) const;

  void read_tombstone(std::string_view key, const ReadKey& read_key);
  bool read_json_key(std::string_view key);
  void read_bare_key(std::string_view key);
  void note_origin(std::string_view record, bool is_delete, bool takes_defaults);
  void fill_from_metadata(DecodedBatch& batch);

  void append(std::string_view record) {
    if (records_) {
      const auto offset = static_cast<size_t>(record.data() - chunk_.bytes.data());
      records_->set(row_, static_cast<int64_t>(offset << 32 | record.size()));
    }
    next_record();
    if (++row_ == capacity_) next_batch(record);
  }
  void next_record() {
    ++record_;
    given_ = 0;
    has_null_ = has_forbidden_null_ = false;
  }
  void start_batch(size_t bytes_left, size_t record_size);
  void next_batch(std::string_view last_record);

  const DecodeTarget& target_;
  const InputChunk& chunk_;
  DecodeOutput& out_;
  std::vector<Slot> slots_;
  Slot ignored_;
  /// An insert that gives so many fields needs no `complete`.
  uint32_t whole_fields_;

  uint32_t record_ = 1;
  uint32_t given_ = 0;
  bool has_null_ = false;
  bool has_forbidden_null_ = false;

  uint32_t row_ = 0;
  uint32_t capacity_ = 0;
  size_t rows_before_ = 0;
  std::vector<ColumnBuilder> builders_;
  std::optional<ColumnBuilder> records_;
  /// These two are made by the first row that needs them.
  std::optional<ColumnBuilder> weights_;
  std::optional<ColumnBuilder> updated_;
  std::optional<JsonReader> json_;
  const TimeReading* json_times_;
  ItemWriter item_;
  std::string number_;

  std::vector<Envelope> envelopes_;
  uint32_t message_ = 0;
  bool in_tombstone_ = false;
  std::vector<size_t> key_columns_;
  /// A ROW of those; made when first needed.
  std::optional<DataType> key_type_;
  /// As in MetadataDefaults::Rows.
  std::vector<MetadataDefaults::Origin> origins_;
  std::vector<RowMask> absent_;
};

}  // namespace frun
