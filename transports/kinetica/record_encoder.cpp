#include "transports/kinetica/record_encoder.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/connector/column_text.hpp"
#include "core/connector/row_changes.hpp"
#include "core/data/calendar.hpp"
#include "core/data/column_matcher.hpp"
#include "transports/kinetica/kinetica_wire.hpp"
#include "transports/kinetica/record_json.hpp"

namespace frun {
namespace {

bool kinetica_column_takes(const KineticaColumn& column, const DataType& type) {
  const bool is_whole = type.id == TypeId::Boolean || type.is_integer();
  if (type.id == TypeId::Null) return true;
  switch (column.base) {
    case KineticaBase::Int: return is_whole;
    case KineticaBase::Long: return is_whole || type.is_timestamp() || type.id == TypeId::Date;
    case KineticaBase::Float:
    case KineticaBase::Double: return type.is_numeric();
    case KineticaBase::String: return !type.is_binary();
    default: return type.is_binary() || type.is_text();
  }
}

/// Kinetica's expressions have no way to quote a name: double quotes make a string.
void check_predicate_column(const KineticaColumn& column) {
  const auto is_plain = [](char c) { return c == '_' || absl::ascii_isalnum(c); };
  // Read as a constant, such a name would match every row or none.
  constexpr auto kConstants = std::to_array<std::string_view>({"true", "false", "null"});
  if (!std::ranges::all_of(column.name, is_plain) || absl::ascii_isdigit(column.name[0]) ||
      std::ranges::count(kConstants, absl::AsciiStrToLower(column.name)) != 0) {
    throw RunError(fmt::format(
        R"(rows are deleted by column "{}", whose name Kinetica's expressions cannot hold; )"
        "use only letters, digits and _, and not true, false or null",
        column.name));
  }
  if (column.base == KineticaBase::Bytes || column.has("json") || column.has("array") ||
      column.has("wkt")) {
    throw RunError(
        fmt::format(R"(rows are deleted by column "{}", whose type Kinetica cannot compare; )"
                    "cast it to VARCHAR",
                    column.name));
  }
}

std::vector<std::optional<size_t>> kinetica_sources(const KineticaType& type, const Schema& view) {
  const ColumnMatcher matcher(view);
  std::vector<std::optional<size_t>> sources;
  std::vector<bool> is_written(view.size());
  for (const KineticaColumn& column : type.columns) {
    const std::optional<size_t> source = sources.emplace_back(matcher.find(column.name));
    if (!source && column.nullable) continue;
    if (!source) {
      throw RunError(
          fmt::format(R"(the view has no column for "{}", which is not nullable)", column.name));
    }
    is_written[*source] = true;
    if (kinetica_column_takes(column, view[*source].type)) continue;
    throw RunError(fmt::format(R"(column "{}" is {} in the view, which Kinetica's {} cannot hold)",
                               column.name, view[*source].type.to_string(), column.base_name()));
  }
  for (size_t i = 0; i < view.size(); ++i) {
    if (is_written[i]) continue;
    throw RunError(fmt::format(R"(the Kinetica table has no column "{}")", view[i].name));
  }
  return sources;
}

std::string listed_kinetica_columns(const KineticaType& type, std::span<const size_t> columns) {
  std::string list;
  for (const size_t column : columns)
    list += (list.empty() ? "" : ", ") + type.columns[column].name;
  return list;
}

/// A row that no record can stand for, as a JSON object.
std::string unfit_row_json(const Schema& view, const Batch& batch, size_t row) {
  std::string json;
  for (size_t i = 0; i < view.size(); ++i) {
    const DataType& type = view[i].type;
    ColumnText values(type, batch.columns[i]);
    json += (i == 0 ? '{' : ',') + json_quoted(view[i].name) + ':';
    if (values.is_null(row)) {
      json += "null";
    } else if (type.is_nested()) {
      json += values.json(row);
    } else if (type.is_binary()) {
      append_json_bytes(json, values.value<StringRef>(row).view());
    } else if (type.is_text()) {
      json += json_quoted(values.value<StringRef>(row).view());
    } else {
      char room[kMaxScalarTextSize];
      const std::string_view text(room, values.write_scalar(room, row));
      const bool is_bare = type.is_float() ? std::isfinite(values.value<double>(row))
                                           : type.is_numeric() || type.id == TypeId::Boolean;
      json += is_bare ? std::string(text) : json_quoted(text);
    }
  }
  return json + '}';
}

/// Writes the rows of one batch. Throws RunError for a value that its column cannot hold.
class KineticaRowWriter {
 public:
  KineticaRowWriter(const KineticaLayout& layout, const Schema& view, const Batch& batch) {
    const auto& columns = layout.type.columns;
    cells_.reserve(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      Cells& cells = cells_.emplace_back(Cells{columns[i]});
      const std::optional<size_t> source = layout.sources[i];
      if (source) cells.values.emplace(view[*source].type, batch.columns[*source]);
      cells.is_clock = columns[i].has("datetime") || columns[i].has("time");
      cells.is_key = std::ranges::count(layout.key, i) != 0;
    }
  }

  void add_record(std::string& out, size_t row) {
    for (Cells& cells : cells_) add_value(out, cells, row);
  }

  void add_key(std::string& out, size_t row) {
    for (Cells& cells : cells_) {
      if (cells.is_key) add_value(out, cells, row);
    }
  }

  void add_predicate(std::string& out, size_t row) {
    std::string_view conjunction;
    for (Cells& cells : cells_) {
      if (!cells.is_key) continue;
      out += std::exchange(conjunction, " and ");
      if (is_null(cells, row)) {
        out.append("is_null(").append(cells.column.name);
      } else {
        add_literal(out.append("(").append(cells.column.name).append(" = "), cells, row);
      }
      out += ')';
    }
  }

 private:
  struct Cells {
    const KineticaColumn& column;
    std::optional<ColumnText> values;
    /// Kinetica parses its text as a time, with up to three fraction digits.
    bool is_clock = false;
    bool is_key = false;
  };

  [[noreturn]] static void refuse(const Cells& cells, std::string_view what) {
    throw RunError(
        fmt::format(R"(Kinetica's column "{}" cannot hold {})", cells.column.name, what));
  }

  static bool is_null(const Cells& cells, size_t row) {
    const bool null = !cells.values || cells.values->is_null(row);
    if (null && !cells.column.nullable) refuse(cells, "NULL");
    return null;
  }

  std::string_view scalar_text(Cells& cells, size_t row) {
    return {text_, cells.values->write_scalar(text_, row)};
  }

  /// Two keys that differ by less would become one.
  int64_t whole_millis(Cells& cells, size_t row, int64_t units_in_one) {
    const int64_t value = cells.values->value<int64_t>(row);
    if (cells.is_key && value % units_in_one != 0) {
      refuse(cells,
             fmt::format("the key {}, which is finer than a millisecond", scalar_text(cells, row)));
    }
    return floor_div(value, units_in_one);
  }

  int64_t integer(Cells& cells, size_t row) {
    const ColumnText& values = *cells.values;
    const DataType& type = values.type();
    if (type.id == TypeId::Boolean) return values.value<bool>(row) ? 1 : 0;
    if (type.is_timestamp()) return whole_millis(cells, row, 1000);
    if (type.id == TypeId::Date) return values.value<int64_t>(row) * (kMicrosPerDay / 1000);
    const int128 value =
        type.id == TypeId::UBigInt ? values.value<int128>(row) : values.value<int64_t>(row);
    const bool narrow = cells.column.base == KineticaBase::Int;
    if (narrow ? value != static_cast<int32_t>(value) : !fits_int64(value)) {
      refuse(cells, scalar_text(cells, row));
    }
    return static_cast<int64_t>(value);
  }

  double real(Cells& cells, size_t row) {
    const double value = cells.values->type().is_float() ? cells.values->value<double>(row)
                                                         : *parse_double(scalar_text(cells, row));
    const bool narrow = cells.column.base == KineticaBase::Float;
    const double stored = narrow ? static_cast<float>(value) : value;
    if (std::isinf(stored) && !std::isinf(value)) refuse(cells, scalar_text(cells, row));
    if (cells.is_key && std::isfinite(value) && is_rounded(cells, row, value)) {
      refuse(cells, fmt::format("the key {}, which has too many digits", scalar_text(cells, row)));
    }
    return stored;
  }

  /// Whether the column's number would read back as another, so that two keys could become one.
  bool is_rounded(Cells& cells, size_t row, double value) {
    const DataType& type = cells.values->type();
    if (type.id == TypeId::Real) return false;
    if (!type.is_float()) {
      std::string_view digits = scalar_text(cells, row);
      digits = digits.substr(0, digits.find_last_not_of("0.") + 1);
      digits.remove_prefix(std::min(digits.find_first_not_of("-0."), digits.size()));
      const auto count = std::ranges::count_if(digits, absl::ascii_isdigit);
      if (count > std::numeric_limits<double>::digits10) return true;
    }
    return cells.column.base == KineticaBase::Float &&
           parse_double({text_, write_real(text_, static_cast<float>(value))}) != value;
  }

  /// Valid until the next call.
  std::string_view text(Cells& cells, size_t row) {
    ColumnText& values = *cells.values;
    const DataType& type = values.type();
    if (type.is_nested()) return values.json(row);
    if (type.is_text() || type.is_binary()) return values.value<StringRef>(row).view();
    if (cells.is_clock && type.is_timestamp()) {
      return {text_, write_timestamp(text_, whole_millis(cells, row, 1000) * 1000)};
    }
    if (cells.is_clock && type.id == TypeId::Time) {
      constexpr int64_t kNanosPerMilli = 1'000'000;
      return {text_, write_time(text_, whole_millis(cells, row, kNanosPerMilli) * kNanosPerMilli)};
    }
    return scalar_text(cells, row);
  }

  void add_value(std::string& out, Cells& cells, size_t row) {
    KineticaWriter writer(out);
    const bool null = is_null(cells, row);
    if (cells.column.nullable) writer.put(int64_t{null ? 1 : 0});
    if (null) return;
    switch (cells.column.base) {
      case KineticaBase::Int:
      case KineticaBase::Long: return writer.put(integer(cells, row));
      case KineticaBase::Float: return writer.put_real(static_cast<float>(real(cells, row)));
      case KineticaBase::Double: return writer.put_real(real(cells, row));
      default: return writer.put(text(cells, row));
    }
  }

  void add_literal(std::string& out, Cells& cells, size_t row) {
    const KineticaBase base = cells.column.base;
    if (base == KineticaBase::Int || base == KineticaBase::Long) {
      out.append(text_, write_integer(text_, integer(cells, row)));
    } else if (base != KineticaBase::String) {
      const double value = real(cells, row);
      if (!std::isfinite(value)) refuse(cells, fmt::format("the key {}", scalar_text(cells, row)));
      const bool narrow = base == KineticaBase::Float;
      out.append(text_, (narrow ? write_real : write_double)(text_, value));
      if (narrow) out += 'F';
    } else if (cells.column.has("ulong")) {
      // It is compared as a number, so it stands without quotes and must be nothing else.
      const std::string_view digits = text(cells, row);
      if (digits.empty() || !std::ranges::all_of(digits, absl::ascii_isdigit)) {
        refuse(cells, json_quoted(excerpt(digits)));
      }
      out += digits;
    } else {
      out += '\'';
      for (const char c : text(cells, row)) out.append(c == '\'' ? 2 : 1, c);
      out += '\'';
    }
  }

  std::vector<Cells> cells_;
  char text_[kMaxScalarTextSize];
};

class KineticaEncoder final : public Encoder {
 public:
  KineticaEncoder(KineticaLayout layout, Schema view, bool skips)
      : layout_(std::move(layout)), view_(std::move(view)), skips_(skips) {
    for (const size_t column : layout_.key) view_key_.push_back(*layout_.sources[column]);
  }

  void encode(const Batch& batch, std::span<const uint64_t> /*key_hashes*/,
              OutputChunk& out) const override {
    KineticaRowWriter rows(layout_, view_, batch);
    const ChangeGrouping grouping{.messages = true, .max_records = 1};
    ChangeWriter messages(grouping, batch.size, {}, out);
    KeyWriter keys(batch.size);
    std::string message;
    std::string key;
    for (const OutputChange& change : list_changes(batch, view_key_)) {
      const size_t row = change.row();
      const std::string_view operation = write_change(rows, change, message, key);
      if (operation == kKineticaUnfit) message = unfit_row_json(view_, batch, row);
      messages.end_record(append_text(messages, messages.begin_record(row), message), row,
                          change.copies);
      keys.add(row, change.copies,
               [&](ChangeWriter& writer, char* at) { return append_text(writer, at, key); });
      out.operations.insert(out.operations.end(), change.copies, operation);
    }
    messages.finish();
    keys.finish(out);
  }

 private:
  /// Returns its operation.
  std::string_view write_change(KineticaRowWriter& rows, const OutputChange& change,
                                std::string& message, std::string& key) const {
    message.clear();
    key.clear();
    try {
      if (layout_.has_predicates) {
        rows.add_predicate(key, change.row());
      } else {
        rows.add_key(key, change.row());
      }
      if (!change.after) return kKineticaDelete;
      rows.add_record(message, change.row());
      return kKineticaPut;
    } catch (const RunError& error) {
      if (!skips_) throw;
      key = error.what();
      return kKineticaUnfit;
    }
  }

  KineticaLayout layout_;
  Schema view_;
  bool skips_;
  std::vector<size_t> view_key_;
};

}  // namespace

KineticaLayout KineticaLayout::of(KineticaType type, const EncodeTarget& view) {
  KineticaLayout layout{.sources = kinetica_sources(type, view.schema),
                        .has_predicates = kinetica_deletes(view)};
  const std::vector<size_t> primary_key = type.primary_key();
  for (size_t i = 0; i < type.columns.size(); ++i) {
    const std::optional<size_t> source = layout.sources[i];
    const bool is_key = layout.has_predicates
                            ? source && std::ranges::count(*view.key, *source) != 0
                            : source && type.columns[i].has("primary_key");
    if (is_key) layout.key.push_back(i);
    if (is_key && layout.has_predicates) check_predicate_column(type.columns[i]);
  }
  if (!primary_key.empty() && primary_key != layout.key) {
    throw RunError(fmt::format(
        "the Kinetica table's primary key is ({}), but the view's key is ({}); give the output an "
        "`index` on the former",
        listed_kinetica_columns(type, primary_key), listed_kinetica_columns(type, layout.key)));
  }
  layout.type = std::move(type);
  return layout;
}

std::unique_ptr<Encoder> KineticaLayout::make_encoder(const Schema& view, bool skips) const {
  return std::make_unique<KineticaEncoder>(*this, view, skips);
}

}  // namespace frun
