#include "core/connector/record_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/local_number.hpp"
#include "core/connector/text_input.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

const TimeReading kDefaultTimeReading;

RecordWriter::Slot::Kind slot_kind(const DataType& type) {
  using Kind = RecordWriter::Slot::Kind;
  if (type.is_text()) return Kind::Text;
  if (type.is_integer() && type.physical() == Physical::Int64) return Kind::Integer;
  if (type.is_binary()) return Kind::Binary;
  if (type.is_nested()) return Kind::Nested;
  return type.is_timestamp() ? Kind::Timestamp : Kind::Other;
}

std::string column_names(const Schema& schema) {
  std::string names;
  for (const Field& field : schema) names += (names.empty() ? "" : ", ") + field.name;
  return excerpt(names);
}

/// Data frames write 3 as 3.0. Three zeros could be a group of thousands.
std::string_view without_zero_fraction(std::string_view text) {
  text = trim_ascii_space(text);
  return text.ends_with(".0") || text.ends_with(".00") ? text.substr(0, text.rfind('.')) : text;
}

template <class T>
bool store_parsed(ColumnBuilder& builder, size_t row, const std::optional<T>& value) {
  if (value) builder.set(row, *value);
  return value.has_value();
}

bool store_decimal(ColumnBuilder& builder, size_t row, const DataType& type,
                   std::string_view text) {
  const std::optional<int128> value = parse_decimal(text, type.precision, type.scale);
  if (!value || builder.physical() == Physical::Int128) return store_parsed(builder, row, value);
  builder.set(row, static_cast<int64_t>(*value));
  return true;
}

bool store_hex(ColumnBuilder& builder, size_t row, std::string_view text) {
  text = trim_ascii_space(text);
  const size_t size = text.size() / 2;
  char* bytes = builder.allocate(size);
  if (!read_hex(text, bytes)) return false;
  builder.set(row, StringRef({bytes, size}));
  return true;
}

}  // namespace

RecordWriter::RecordWriter(const DecodeTarget& target, const InputChunk& chunk, size_t record_size,
                           DecodeOutput& out)
    : target_(target),
      chunk_(chunk),
      out_(out),
      slots_(target.schema.size()),
      whole_fields_(slots_.size()),
      json_times_(&kDefaultTimeReading),
      envelopes_(unpack_envelopes(chunk)) {
  ignored_.times_ = &kDefaultTimeReading;
  for (size_t column = 0; column < slots_.size(); ++column) {
    slots_[column].field_ = &target.schema[column];
    slots_[column].times_ = target.times.empty() ? &kDefaultTimeReading : &target.times[column];
  }
  for (const size_t column : target.primary_key) slots_[column].is_key_ = true;
  for (const size_t column : target.columns) {
    Slot& slot = slots_[column];
    slot.is_formatted_time_ = is_date_or_time(slot.field_->type) && !slot.times_->is_default();
    slot.kind_ = slot.is_formatted_time_ ? Slot::Kind::Other : slot_kind(slot.field_->type);
    if (slot.kind_ != Slot::Kind::Integer) continue;
    const ExactRange range = exact_range(slot.field_->type);
    slot.min_ = static_cast<int64_t>(range.min);
    slot.max_ = static_cast<int64_t>(range.max);
  }
  if (target.metadata) {
    for (const size_t column : target.metadata->columns()) {
      slots_[column].has_metadata_default_ = true;
    }
    absent_.resize(target.metadata->columns().size());
  }
  for (const size_t column : target.primary_key) {
    if (!envelopes_.empty() && !slots_[column].has_metadata_default_)
      key_columns_.push_back(column);
  }
  builders_.reserve(target.columns.size());
  start_batch(chunk.bytes.size(), record_size);
}

void RecordWriter::set_null(Slot& slot) {
  slot.null_in_ = record_;
  has_null_ = true;
  if (slot.field_ != nullptr && !slot.field_->nullable) has_forbidden_null_ = true;
  if (slot.builder_ != nullptr) slot.builder_->set_null(row_);
}

void RecordWriter::set_item(Slot& slot, Item item) {
  if (item.is_null()) return set_null(slot);
  if (slot.field_->type.is_nested()) return copy_bytes(slot, item.bytes());
  store_item(*slot.builder_, row_, slot.field_->type, item);
}

bool RecordWriter::copy_text(Slot& slot, std::string_view text) {
  if (slot.kind_ != Slot::Kind::Text) return set_text(slot, text);
  copy_bytes(slot, text);
  return true;
}

bool RecordWriter::set_value(Slot& slot, const SourceValue& value) {
  if (value.kind == SourceValue::Kind::Null) {
    set_null(slot);
    return true;
  }
  if (slot.kind_ == Slot::Kind::Skipped) return true;
  if (value.kind == SourceValue::Kind::Text && slot.field_->type.id != TypeId::Variant &&
      slot.kind_ != Slot::Kind::Binary) {
    return copy_text(slot, value.bytes);
  }
  item_.clear();
  if (!add_converted(item_, slot.field_->type, value, *slot.times_)) return false;
  set_item(slot, item_.item());
  return true;
}

JsonReader& RecordWriter::make_json() {
  json_.emplace();
  if (!std::ranges::all_of(target_.times, &TimeReading::is_default)) {
    json_->set_time_parser([this](TypeId type, std::string_view text, int64_t& value) {
      return json_times_->read(type, text, value);
    });
  }
  return *json_;
}

bool RecordWriter::convert_local(Slot& slot, std::string_view text) {
  if (!slot.field_->type.is_numeric()) return convert_plain(slot, text);
  return to_plain_number(text, *target_.decimal_separator, number_) && convert_plain(slot, number_);
}

bool RecordWriter::convert_plain(Slot& slot, std::string_view text) {
  if (slot.kind_ == Slot::Kind::Integer) {
    int64_t value = 0;
    return (read_integer(text, value) || read_integer(without_zero_fraction(text), value)) &&
           set_integer(slot, value);
  }
  ColumnBuilder& builder = *slot.builder_;
  if (slot.kind_ == Slot::Kind::Binary) return store_hex(builder, row_, text);
  const DataType& type = slot.field_->type;
  if (slot.kind_ == Slot::Kind::Nested) {
    const std::optional<Item> item = json(slot).read(type, text);
    if (item) set_item(slot, *item);
    return item.has_value();
  }
  if (slot.is_formatted_time_) return slot.times_->read(type.id, text, slot.value<int64_t>(row_));
  switch (type.id) {
    case TypeId::Boolean: return store_parsed(builder, row_, parse_boolean(text));
    case TypeId::Decimal: return store_decimal(builder, row_, type, text);
    case TypeId::Real: return store_parsed(builder, row_, parse_real(text));
    case TypeId::Double: {
      double value = 0;
      if (!read_double(text, value)) return false;
      set_stored(slot, value);
      return true;
    }
    case TypeId::Date:
      return read_date(text, slot.value<int64_t>(row_)) ||
             slot.times_->read(type.id, text, slot.value<int64_t>(row_));
    case TypeId::Timestamp: return slot.timestamps_.read(text, slot.value<int64_t>(row_));
    case TypeId::Time: return read_time(text, slot.value<int64_t>(row_));
    case TypeId::TimestampTz:
      return slot.timestamps_.read(text, slot.value<int64_t>(row_)) ||
             read_zoned_timestamp(text, slot.value<int64_t>(row_));
    case TypeId::UBigInt:
      return store_parsed(builder, row_, parse_unsigned(without_zero_fraction(text)));
    case TypeId::Uuid: return store_parsed(builder, row_, parse_uuid(trim_ascii_space(text)));
    default: return type.is_interval() && store_parsed(builder, row_, parse_interval(text, type));
  }
}

void RecordWriter::reject(std::string_view record, std::string reason) {
  discard();
  out_.reject(record, std::move(reason));
}

void RecordWriter::reject_value(std::string_view record, const Slot& slot, std::string_view value,
                                std::string_view hint) {
  const Field& field = slot.field();
  std::string option;
  if (hint.empty()) {
    const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
    const std::string_view text = is_quoted ? value.substr(1, value.size() - 2) : value;
    if (is_date_or_time(field.type)) option = slot.times_->hint(field.type.id, text);
    if (field.type.is_numeric()) option = local_number_hint(text, target_.decimal_separator);
    hint = option;
  }
  reject(record,
         fmt::format("column \"{}\": {}", field.name,
                     slot.kind_ == Slot::Kind::Nested ? json().error(field.name)
                                                      : cannot_read(field.type, value, hint)));
}

void RecordWriter::discard() {
  // Values need no undoing, because a committed row has set every column.
  if (has_null_) {
    for (ColumnBuilder& builder : builders_) builder.set_not_null(row_);
  }
  next_record();
}

ChangeKind RecordWriter::effect_of(ChangeKind kind) const {
  if (in_tombstone_ && target_.tombstones == Tombstones::Delete) kind = ChangeKind::Delete;
  return kind == ChangeKind::Delete && target_.soft_delete ? ChangeKind::Insert : kind;
}

std::string RecordWriter::refusal(ChangeKind kind) const {
  kind = effect_of(kind);
  if (!has_fields() && !in_tombstone_) {
    return fmt::format("the record has none of the columns of table \"{}\" ({})", target_.table,
                       column_names(target_.schema));
  }
  if (kind == ChangeKind::Update && target_.primary_key.empty()) {
    return fmt::format("table \"{}\" has no primary key, so it takes no updates", target_.table);
  }
  if (kind != ChangeKind::Insert && target_.append_only) {
    return fmt::format(
        "table \"{}\" is append-only, so it takes no {}; the table property "
        "'append_only' = 'false' allows them",
        target_.table, kind == ChangeKind::Delete ? "deletes" : "updates");
  }
  for (size_t column = 0; column < slots_.size(); ++column) {
    const Slot& slot = slots_[column];
    const bool has_value = slot.given_in_ == record_ && slot.null_in_ != record_;
    if (has_value || (slot.field_->nullable && !slot.is_key_)) continue;
    if (std::string reason = column_refusal(column, kind); !reason.empty()) return reason;
  }
  return {};
}

std::string RecordWriter::column_refusal(size_t column, ChangeKind kind) const {
  const Slot& slot = slots_[column];
  const Field& field = *slot.field_;
  const bool given = slot.given_in_ == record_;
  if (!given && slot.has_metadata_default_) return {};
  if (kind != ChangeKind::Insert && !target_.primary_key.empty()) {
    if (slot.is_key_ && !given) return fmt::format("key column \"{}\" is missing", field.name);
    if (!slot.is_key_ && (!given || kind == ChangeKind::Delete)) return {};
  }
  if (field.nullable || (!given && !is_null(target_.defaults[column]))) return {};
  return fmt::format("column \"{}\" is {} NOT NULL, but its value is {}", field.name,
                     field.type.to_string(), given ? "NULL" : "missing");
}

bool RecordWriter::complete(std::string_view record, ChangeKind kind, int64_t count) {
  if (std::string reason = refusal(kind); !reason.empty()) {
    reject(record, std::move(reason));
    return false;
  }
  const bool is_delete = in_tombstone_ || kind == ChangeKind::Delete;
  kind = effect_of(kind);
  const bool keyed = !target_.primary_key.empty();
  const bool takes_defaults = kind == ChangeKind::Insert || !keyed;
  if (target_.metadata) note_origin(record, is_delete, takes_defaults);
  for (const size_t column : target_.columns) {
    const Slot& slot = slots_[column];
    if (slot.given_in_ == record_) continue;
    if (takes_defaults && !slot.has_metadata_default_) {
      slot.builder_->set_value(row_, target_.defaults[column]);
    } else {
      slot.builder_->set_null(row_);
    }
  }
  if (kind == ChangeKind::Update && given_ != slots_.size()) mark_updated_columns();

  // A key holds one row, however often it is inserted or deleted.
  const int64_t weight = (kind == ChangeKind::Delete ? -1 : 1) * (keyed ? 1 : count);
  if (weight == 1) return true;
  if (!weights_) {
    weights_.emplace(Physical::Int64, capacity_);
    std::fill_n(weights_->values<int64_t>(), capacity_, 1);
  }
  weights_->set(row_, weight);
  return true;
}

void RecordWriter::mark_updated_columns() {
  if (!updated_) {
    updated_.emplace(Physical::String, capacity_);
    updated_->set_valid(RowMask());
  }
  const size_t size = (target_.columns.size() + 7) / 8;
  char* bits = updated_->allocate(size);
  std::fill_n(bits, size, 0);
  for (size_t i = 0; i < target_.columns.size(); ++i) {
    if (slots_[target_.columns[i]].given_in_ != record_) continue;
    bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << (i % 8));
  }
  updated_->set(row_, StringRef({bits, size}));
  updated_->set_not_null(row_);
}

void RecordWriter::start_batch(size_t bytes_left, size_t record_size) {
  // Room to spare is cheaper than a second, small batch.
  const size_t expected = bytes_left / std::max<size_t>(record_size, 1);
  capacity_ = std::min(kBatchRows, expected + expected / 4 + 2);
  builders_.clear();
  for (const size_t column : target_.columns) {
    Slot& slot = slots_[column];
    slot.builder_ = &builders_.emplace_back(slot.field_->type.physical(), capacity_);
    slot.values_ = slot.builder_->values<std::byte>();
    if (slot.builder_->physical() == Physical::String) slot.builder_->borrow(chunk_.owner);
  }
  if (target_.locate_records) records_.emplace(Physical::Int64, capacity_);
  if (target_.metadata) origins_.resize(capacity_);
}

void RecordWriter::next_batch(std::string_view last_record) {
  finish();
  const size_t done = last_record.data() + last_record.size() - chunk_.bytes.data();
  start_batch(chunk_.bytes.size() - done, done / rows_before_);
}

void RecordWriter::finish() {
  if (row_ == 0) return;
  const auto take = [&](std::optional<ColumnBuilder>& builder, Column& column) {
    if (builder) column = builder->finish(row_);
    builder.reset();
  };
  DecodedBatch batch;
  batch.rows.size = row_;
  batch.rows.columns.reserve(builders_.size());
  for (ColumnBuilder& builder : builders_) batch.rows.columns.push_back(builder.finish(row_));
  if (!updated_ && !target_.primary_key.empty()) {
    batch.updated_columns = Column::constant(Physical::String, {});
  }
  take(weights_, batch.rows.weights);
  take(records_, batch.records);
  take(updated_, batch.updated_columns);
  rows_before_ += row_;
  row_ = 0;
  if (target_.metadata) fill_from_metadata(batch);
  if (batch.rows.size != 0) out_.rows(std::move(batch));
}

}  // namespace frun
