#pragma once

#include <cstring>
#include <vector>

#include "core/connector/timestamp_text.hpp"
#include "core/data/batch.hpp"
#include "core/data/byte_scan.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

namespace frun {

/// One column of a batch, as the text formats read it row by row.
class ColumnText {
 public:
  ColumnText(const DataType& type, const Column& column)
      : type_(type),
        values_(column.values<std::byte>()),
        row_mask_(column.is_constant() ? 0 : ~size_t{0}),
        valid_(column.may_have_nulls() ? &column.valid() : nullptr) {}

  static std::vector<ColumnText> of(const Schema& schema, const Batch& batch) {
    std::vector<ColumnText> columns;
    columns.reserve(schema.size());
    for (size_t i = 0; i < schema.size(); ++i)
      columns.emplace_back(schema[i].type, batch.columns[i]);
    return columns;
  }

  const DataType& type() const { return type_; }
  bool is_null(size_t row) const { return valid_ != nullptr && !valid_->test(row); }

  template <class T>
  const T& value(size_t row) const {
    return reinterpret_cast<const T*>(values_)[row & row_mask_];
  }

  /// Writes a value that is neither NULL nor stored as a string, as the `write_` functions do.
  char* write_scalar(char* out, size_t row) {
    if (type_.is_integer() && type_.id != TypeId::UBigInt)
      return write_integer(out, value<int64_t>(row));
    if (type_.id == TypeId::Timestamp) return timestamps_.write(out, value<int64_t>(row));
    switch (type_.id) {
      case TypeId::Decimal: {
        const bool wide = type_.precision > kMaxInt64DecimalPrecision;
        return write_decimal(out, wide ? value<int128>(row) : value<int64_t>(row), type_.scale,
                             true);
      }
      case TypeId::Real: return write_real(out, value<double>(row));
      case TypeId::Double: return write_double(out, value<double>(row));
      case TypeId::Date: return write_date(out, value<int64_t>(row));
      case TypeId::Time: return write_time(out, value<int64_t>(row));
      case TypeId::ShortInterval:
      case TypeId::LongInterval: return write_interval(out, value<int64_t>(row), type_);
      case TypeId::UBigInt: return write_decimal(out, value<int128>(row), 0, false);
      case TypeId::TimestampTz:
        return write_utc_offset(timestamps_.write(out, value<int64_t>(row)));
      case TypeId::Uuid: return write_uuid(out, value<int128>(row));
      default: return write_boolean(out, value<bool>(row));
    }
  }

  /// A nested value that is not NULL, as JSON. Valid until the next call.
  std::string_view json(size_t row) {
    return json_text(json_, type_, Item(value<StringRef>(row).view()));
  }

 private:
  DataType type_;
  const std::byte* values_;
  size_t row_mask_;
  const RowMask* valid_;
  TimestampWriter timestamps_;
  std::string json_;
};

/// Copies `text` to `out`, and says whether none of its bytes match. It may overwrite
/// StringRef::kInlineSize bytes even for a shorter text.
template <class Match>
bool copy_if_plain(char* out, const StringRef& text, const Match& match) {
  constexpr size_t kWidth = sizeof(ShortVector);
  const size_t size = text.size();
  const char* data = text.data();
  if (text.is_inline()) {
    std::memcpy(out, data, StringRef::kInlineSize);
    const uint32_t found = true_lanes(match(load_vector<ShortVector>(&text)));
    return (found >> (kWidth - StringRef::kInlineSize) & ((1U << size) - 1)) == 0;
  }
  if (size < kWidth) {
    const std::array halves{load_unaligned<uint64_t>(data),
                            load_unaligned<uint64_t>(data + size - 8)};
    std::memcpy(out, &halves.front(), 8);
    std::memcpy(out + size - 8, &halves.back(), 8);
    return true_lanes(match(std::bit_cast<ShortVector>(halves))) == 0;
  }
  const auto copy = [&](size_t at) {
    const auto bytes = load_vector<ShortVector>(data + at);
    std::memcpy(out + at, &bytes, kWidth);
    return match(bytes);
  };
  ShortVector found = copy(size - kWidth);
  for (size_t at = 0; at < size - kWidth; at += kWidth) found |= copy(at);
  return true_lanes(found) == 0;
}

}  // namespace frun
