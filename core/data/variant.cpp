#include "core/data/variant.hpp"

#include <algorithm>
#include <array>

#include "core/data/text.hpp"

// The content of a DECIMAL is a list of three items: the number rounded down, the digits of what
// remains as a string, and all its digits. The first two make decimals of any scale sort by value.

namespace frun {
namespace {

struct KindInfo {
  DataType type;
  std::string_view name;
};

/// By VariantKind. Arrays and maps get their members on demand.
constexpr auto kVariantKinds = std::to_array<KindInfo>({
    {{TypeId::Null}, "VARIANT"},
    {{TypeId::Boolean}, "BOOLEAN"},
    {{TypeId::TinyInt}, "TINYINT"},
    {{TypeId::SmallInt}, "SMALLINT"},
    {{TypeId::Integer}, "INTEGER"},
    {{TypeId::BigInt}, "BIGINT"},
    {{TypeId::UTinyInt}, "TINYINT UNSIGNED"},
    {{TypeId::USmallInt}, "SMALLINT UNSIGNED"},
    {{TypeId::UInteger}, "INTEGER UNSIGNED"},
    {{TypeId::UBigInt}, "BIGINT UNSIGNED"},
    {{TypeId::Real}, "REAL"},
    {{TypeId::Double}, "DOUBLE"},
    {{TypeId::Decimal, kMaxDecimalPrecision}, "DECIMAL"},
    {{TypeId::Varchar}, "VARCHAR"},
    {{TypeId::Date}, "DATE"},
    {{TypeId::Time}, "TIME"},
    {{TypeId::Timestamp}, "TIMESTAMP"},
    {{TypeId::ShortInterval, 0, 0, IntervalUnit::Day, IntervalUnit::Second}, "SHORTINTERVAL"},
    {{TypeId::LongInterval, 0, 0, IntervalUnit::Year, IntervalUnit::Month}, "LONGINTERVAL"},
    {{TypeId::Varbinary}, "BINARY"},
    {{TypeId::Uuid}, "UUID"},
    {{TypeId::Array}, "ARRAY"},
    {{TypeId::Map}, "MAP"},
    {{TypeId::TimestampTz}, "TIMESTAMP WITH TIME ZONE"},
});

const KindInfo& info_of(VariantKind kind) { return kVariantKinds[static_cast<size_t>(kind)]; }

VariantKind kind_of_scalar(const DataType& type) {
  if (type.is_text()) return VariantKind::String;
  if (type.is_binary()) return VariantKind::Binary;
  const auto* found = std::ranges::find_if(
      kVariantKinds, [&](const KindInfo& kind) { return kind.type.id == type.id; });
  return static_cast<VariantKind>(found - kVariantKinds.begin());
}

bool nests_deeper_than(Item item, int levels) {
  // Each level takes a kind, and the start and the end of a list.
  if (item.is_null() || item.bytes().size() / 3 <= static_cast<size_t>(levels)) return false;
  const Variant variant(item);
  if (variant.kind() != VariantKind::Array && variant.kind() != VariantKind::Map) return false;
  if (levels == 0) return true;
  for (const Item member : ItemReader(variant.content())) {
    if (nests_deeper_than(member, levels - 1)) return true;
  }
  return false;
}

}  // namespace

Item Variant::content() const {
  const Item content(item_.bytes().substr(1));
  return kind() == VariantKind::Decimal ? ItemReader(content).at(2) : content;
}

DataType Variant::type() const {
  static const DataType kArrayType = array_type(kVariantType);
  static const DataType kMapType = map_type(kVariantType, kVariantType);
  switch (kind()) {
    case VariantKind::Array: return kArrayType;
    case VariantKind::Map: return kMapType;
    case VariantKind::Decimal: return decimal_type(kMaxDecimalPrecision, decimal().scale);
    default: return info_of(kind()).type;
  }
}

Decimal Variant::decimal() const {
  if (kind() != VariantKind::Decimal) return {content().integer(), 0};
  ItemReader parts(item_.bytes().substr(1));
  parts.next();
  const auto scale = static_cast<int>(parts.next().bytes().size() - 2);
  return {parts.next().integer(), scale};
}

std::string_view Variant::type_name() const { return info_of(kind()).name; }

void add_variant_null(ItemWriter& out) {
  begin_variant(out, VariantKind::Null);
  out.add_null();
}

void add_variant_decimal(ItemWriter& out, Decimal value) {
  const int128 unit = power_of_ten(value.scale);
  const int128 whole = divide_rounded(value.digits, unit, Rounding::Down);
  // The product wraps for some negative numbers of 38 digits, and the difference wraps back.
  const auto rest = static_cast<int128>(static_cast<uint128>(value.digits) -
                                        static_cast<uint128>(whole) * static_cast<uint128>(unit));
  std::array<char, kMaxScalarTextSize> text;
  const std::string_view written(text.data(), write_decimal(text.data(), rest, value.scale, true));
  const std::string_view fraction = rest == 0 ? "" : written.substr(sizeof("0.") - 1);
  const int zeros = value.scale - static_cast<int>(fraction.size());

  begin_variant(out, VariantKind::Decimal);
  out.begin_list();
  out.add_integer(whole);
  out.add_string(fraction);
  out.add_integer(zeros == 0 ? value.digits : value.digits / power_of_ten(zeros));
  out.end_list();
}

void add_variant_string(ItemWriter& out, std::string_view text) {
  begin_variant(out, VariantKind::String);
  out.add_string(text);
}

void add_as_variant(ItemWriter& out, const DataType& type, Item item) {
  if (item.is_null() || type.id == TypeId::Variant) return out.add(item);
  if (type.id == TypeId::Decimal) return add_variant_decimal(out, {item.integer(), type.scale});
  if (!type.is_nested()) {
    begin_variant(out, kind_of_scalar(type));
    return out.add(item);
  }
  begin_variant(out, type.id == TypeId::Array ? VariantKind::Array : VariantKind::Map);
  const size_t start = out.begin_list();
  for (ItemReader members(item); !members.at_end();) {
    for (const Field& field : type.fields()) {
      if (type.id == TypeId::Row) add_variant_string(out, field.name);
      add_as_variant(out, field.type, members.next());
    }
  }
  type.id == TypeId::Array ? out.end_list() : out.end_map(start);
}

bool is_nested_too_deeply(Item variant) { return nests_deeper_than(variant, kMaxValueNesting); }

}  // namespace frun
