#include "formats/json/json_flavor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/data/calendar.hpp"
#include "core/data/item_text.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "core/data/variant.hpp"
#include "formats/json/json_bytes.hpp"

namespace frun {
namespace {

constexpr ConnectMeaning kDayCount{ConnectMeaning::Kind::Date};
constexpr ConnectMeaning kMillisOfDay{ConnectMeaning::Kind::Time, 1'000'000};
constexpr ConnectMeaning kMicrosOfDay{ConnectMeaning::Kind::Time, 1000};
constexpr ConnectMeaning kEpochMillis{ConnectMeaning::Kind::Instant, 1'000'000};

/// None for a type that is no date or time, too.
ConnectMeaning counted_as(const DataType& type, const JsonFlavor& flavor) {
  if (type.is_timestamp()) return flavor.timestamp;
  if (type.id == TypeId::Date) return flavor.date;
  return type.id == TypeId::Time ? flavor.time : ConnectMeaning();
}

bool is_counted(const DataType& type, const JsonFlavor& flavor) {
  return counted_as(type, flavor).kind != ConnectMeaning::Kind::None;
}

bool is_respelled_both_ways(const DataType& type, const JsonFlavor& flavor) {
  return is_counted(type, flavor) || (type.id == TypeId::Variant && flavor.quotes_variants) ||
         (type.is_binary() && flavor.bytes != JsonFlavor::Bytes::Array);
}

bool is_respelled_on_input(const DataType& type, const JsonFlavor& flavor) {
  return is_respelled_both_ways(type, flavor) ||
         (flavor.decimal_scale && (type.is_numeric() || type.is_text()));
}

bool is_respelled_on_output(const DataType& type, const JsonFlavor& flavor) {
  return is_respelled_both_ways(type, flavor) ||
         (type.is_timestamp() && !flavor.utc_suffix.empty()) ||
         (flavor.quotes_decimals && (type.id == TypeId::Decimal || type.id == TypeId::UBigInt));
}

/// `type`, with what `leaf` gives in place of its scalars. A map's keys stay as they are.
template <class Leaf>
std::optional<DataType> with_leaves_replaced(const DataType& type, Leaf leaf) {
  if (type.members == nullptr) return leaf(type);
  Schema fields(type.fields().begin(), type.fields().end());
  bool changed = false;
  for (size_t i = type.id == TypeId::Map ? 1 : 0; i < fields.size(); ++i) {
    const std::optional<DataType> replaced = with_leaves_replaced(fields[i].type, leaf);
    if (replaced) fields[i].type = *replaced;
    changed |= replaced.has_value();
  }
  if (!changed) return std::nullopt;
  if (type.id == TypeId::Row) return row_type(std::move(fields));
  return type.id == TypeId::Array ? array_type(fields[0].type)
                                  : map_type(fields[0].type, fields[1].type);
}

}  // namespace

const std::vector<std::pair<const char*, const JsonFlavor*>>& json_flavors() {
  using Bytes = JsonFlavor::Bytes;
  static constexpr JsonFlavor kDefault;
  static constexpr JsonFlavor kMySql{kDayCount, kMicrosOfDay, {}, "Z", true, true, Bytes::Base64};
  static constexpr JsonFlavor kDebezium{kDayCount, kMicrosOfDay, kEpochMillis, "",
                                        true,      true,         Bytes::Base64};
  static constexpr JsonFlavor kConnect{kDayCount, kMillisOfDay, kEpochMillis, "",
                                       true,      true,         Bytes::Base64};
  static constexpr JsonFlavor kSnowflake{{}, {}, {}, "+00:00", true, true};
  static constexpr JsonFlavor kPandas{{}, {}, kEpochMillis, "", true, true};
  static constexpr JsonFlavor kBlockchain{.quotes_variants = true, .bytes = Bytes::Base58};
  static constexpr JsonFlavor kCHex{.quotes_variants = true, .bytes = Bytes::CHex};
  static constexpr JsonFlavor kDatagen{.utc_suffix = "+00:00"};
  static constexpr JsonFlavor kPostgres{.quotes_decimals = true, .bytes = Bytes::PgHex};
  static const std::vector<std::pair<const char*, const JsonFlavor*>> kFlavors{
      {"default", &kDefault},
      {"debezium_mysql", &kMySql},
      {"debezium_postgres", &kDebezium},
      {"kafka_connect_json_converter", &kConnect},
      {"snowflake", &kSnowflake},
      {"pandas", &kPandas},
      {"blockchain", &kBlockchain},
      {"c_hex", &kCHex},
      {"datagen", &kDatagen},
      {"postgres", &kPostgres}};
  return kFlavors;
}

const JsonFlavor& json_flavor_named(std::string_view name) {
  for (const auto& [known, flavor] : json_flavors()) {
    if (known == name) return *flavor;
  }
  FRUN_UNREACHABLE();
}

std::optional<DataType> json_input_type(const DataType& type, const JsonFlavor& flavor) {
  return with_leaves_replaced(type, [&](const DataType& leaf) {
    return is_respelled_on_input(leaf, flavor) ? std::optional(kVariantType) : std::nullopt;
  });
}

std::optional<DataType> json_output_type(const DataType& type, const JsonFlavor& flavor) {
  return with_leaves_replaced(type, [&](const DataType& leaf) -> std::optional<DataType> {
    if (!is_respelled_on_output(leaf, flavor)) return std::nullopt;
    return DataType{is_counted(leaf, flavor) ? TypeId::BigInt : TypeId::Varchar};
  });
}

template <class Leaf>
bool JsonRespeller::convert(const DataType& type, Item item, Leaf leaf) {
  if (item.is_null()) return out_.add_null(), true;
  if (type.members == nullptr) return leaf(type, item);
  out_.begin_list();
  for (ItemReader members(item); !members.at_end();) {
    if (type.id == TypeId::Map) out_.add(members.next());
    for (const Field& field : type.fields().subspan(type.id == TypeId::Map ? 1 : 0)) {
      const size_t start = out_.size();
      if (!convert(field.type, members.next(), leaf)) return false;
      if (times_ != nullptr && !field.nullable && out_.item(start).is_null()) {
        problem_ = fmt::format("field \"{}\" is NOT NULL, but its value is NULL", field.name);
        return false;
      }
    }
  }
  out_.end_list();
  return true;
}

std::optional<Item> JsonRespeller::read(const DataType& type, const JsonFlavor& flavor,
                                        const TimeReading& times, Item item) {
  flavor_ = &flavor;
  times_ = &times;
  out_.clear();
  const auto leaf = [this](const DataType& part, Item value) { return read_leaf(part, value); };
  return convert(type, item, leaf) ? std::optional(out_.item()) : std::nullopt;
}

bool JsonRespeller::read_leaf(const DataType& type, Item item) {
  if (!is_respelled_on_input(type, *flavor_)) return out_.add(item), true;
  const Variant variant(item);
  const VariantKind kind = variant.kind();
  if (kind == VariantKind::Null) return out_.add_null(), true;
  if (kind == VariantKind::String) return read_text(type, variant.content().string(unescaped_));
  if (type.id == TypeId::Variant) return out_.add(item), true;
  if (kind == VariantKind::Array && type.is_binary()) return read_byte_array(type, item);
  if (kind == VariantKind::Map && flavor_->decimal_scale) {
    const auto member = [&](std::string_view name) {
      key_.clear();
      add_variant_string(key_, name);
      return Variant(find_in_map(variant.content(), key_.item()).value_or(item));
    };
    const Variant scale = member("scale");
    const Variant digits = member("value");
    if (!scale.is_integer() || digits.kind() != VariantKind::String) return refuse(type, item);
    return read_packed_decimal(type, digits.content().string(unescaped_),
                               static_cast<int64_t>(scale.content().integer()));
  }
  if (!variant.is_integer() && kind != VariantKind::Decimal) return refuse(type, item);
  const Decimal number = variant.decimal();
  if (is_counted(type, *flavor_) && !times_->reads_numbers()) {
    if (number.scale != 0 || !fits_int64(number.digits)) return refuse(type, item);
    return read_time_number(type, static_cast<int64_t>(number.digits));
  }
  return add(type, SourceValue::decimal(number));
}

bool JsonRespeller::read_text(const DataType& type, std::string_view text) {
  if (type.id == TypeId::Variant) {
    const std::optional<Item> item = (json_ ? *json_ : json_.emplace()).read(type, text);
    if (item) return out_.add(*item), true;
    problem_ = "in this `json_flavor`, a string for a VARIANT must hold JSON: " + json_->error();
    return false;
  }
  if (type.is_binary()) {
    if (read_spelled_bytes(flavor_->bytes, text, text_)) return out_.add_string(text_), true;
    problem_ = cannot_read(type, json_quoted(text), "it is not spelled as `json_flavor` says");
    return false;
  }
  if (!is_date_or_time(type)) return read_packed_decimal(type, text, *flavor_->decimal_scale);
  return add(type, type.id == TypeId::Time ? zoned_time_value(text) : SourceValue::text(text));
}

bool JsonRespeller::read_time_number(const DataType& type, int64_t count) {
  constexpr int64_t kYear10000 = days_from_civil({10'000, 1, 1}) * kMicrosPerDay;
  const ConnectMeaning meaning = counted_as(type, *flavor_);
  const SourceValue value = counted_value(meaning, count);
  // Debezium's default for PostgreSQL is microseconds, which would pass for a far future.
  if (!type.is_timestamp() || meaning.nanos_per_unit != kEpochMillis.nanos_per_unit ||
      magnitude(value.number) <= kYear10000 + kMicrosPerDay) {
    return add(type, value);
  }
  problem_ = cannot_read(type, std::to_string(count),
                         "as milliseconds it is past the year 9999; for microseconds, set the "
                         "column's `date_format` to POSIXMICROS");
  return false;
}

bool JsonRespeller::read_byte_array(const DataType& type, Item variant) {
  text_.clear();
  for (const Item element : ItemReader(Variant(variant).content())) {
    const Variant byte(element);
    if (!byte.is_integer() || !ExactRange{0, UINT8_MAX}.contains(byte.content().integer())) {
      return refuse(type, variant);
    }
    text_ += static_cast<char>(byte.content().integer());
  }
  out_.add_string(text_);
  return true;
}

bool JsonRespeller::read_packed_decimal(const DataType& type, std::string_view base64,
                                        int64_t scale) {
  if (read_spelled_bytes(JsonFlavor::Bytes::Base64, base64, text_)) {
    if (const auto number = read_unscaled_decimal(text_, scale)) {
      return add(type, SourceValue::decimal(*number));
    }
  }
  problem_ = cannot_read(type, json_quoted(base64), "expected up to 38 digits, in base64");
  return false;
}

bool JsonRespeller::add(const DataType& type, const SourceValue& value) {
  if (add_converted(out_, type, value, *times_)) return true;
  problem_ = cannot_convert(type, value, *times_);
  return false;
}

bool JsonRespeller::refuse(const DataType& type, Item variant) {
  problem_ = cannot_read(type, json_text(text_, kVariantType, variant),
                         "it is not spelled as `json_flavor` says");
  return false;
}

Item JsonRespeller::write(const DataType& type, const JsonFlavor& flavor, Item item) {
  flavor_ = &flavor;
  times_ = nullptr;
  out_.clear();
  convert(type, item, [this](const DataType& part, Item value) {
    write_leaf(part, value);
    return true;
  });
  return out_.item();
}

void JsonRespeller::write_leaf(const DataType& type, Item item) {
  if (!is_respelled_on_output(type, *flavor_)) return out_.add(item);
  if (is_counted(type, *flavor_)) {
    const int64_t unit = counted_as(type, *flavor_).nanos_per_unit;
    const int64_t divisor =
        type.is_timestamp() ? unit / kNanosPerMicro : std::max<int64_t>(unit, 1);
    return out_.add_integer(floor_div(static_cast<int64_t>(item.integer()), divisor));
  }
  text_.clear();
  std::array<char, kMaxScalarTextSize> scalar;
  if (type.id == TypeId::Variant) {
    append_json(text_, type, item);
  } else if (type.is_binary()) {
    write_spelled_bytes(flavor_->bytes, item.string(unescaped_), text_);
  } else if (type.is_timestamp()) {
    text_.append(scalar.data(),
                 write_timestamp(scalar.data(), static_cast<int64_t>(item.integer())));
    std::ranges::replace(text_, ' ', 'T');
    text_ += flavor_->utc_suffix;
  } else {
    text_.append(scalar.data(), write_scalar_item(scalar.data(), type, item, true));
  }
  out_.add_string(text_);
}

}  // namespace frun
