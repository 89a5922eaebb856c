#pragma once

#include "core/data/decimal.hpp"
#include "core/data/nested.hpp"

// VARIANT values: a runtime type and a value. They sort by kind, and then by value.

namespace frun {

enum class VariantKind : uint8_t {
  Null,  ///< JSON's null, which is not SQL's NULL.
  Boolean,
  TinyInt,
  SmallInt,
  Integer,
  BigInt,
  UTinyInt,
  USmallInt,
  UInteger,
  UBigInt,
  Real,
  Double,
  Decimal,
  String,
  Date,
  Time,
  Timestamp,
  ShortInterval,
  LongInterval,
  Binary,
  Uuid,
  Array,  ///< Holds a VARIANT ARRAY.
  Map,    ///< Holds a MAP<VARIANT, VARIANT>. A ROW becomes one, keyed by its field names.
  TimestampTz,
};

/// A view of a VARIANT that is not SQL's NULL. Its elements, keys and values may be.
class Variant {
 public:
  explicit Variant(Item item) : item_(item) {}

  VariantKind kind() const { return static_cast<VariantKind>(item_.tag() - item_tag::kVariant); }
  bool is_integer() const {
    return kind() >= VariantKind::TinyInt && kind() <= VariantKind::UBigInt;
  }
  /// The value, as an item of `type()`. For a DECIMAL, that is its digits.
  Item content() const;
  /// The widest type of this kind; a DECIMAL's has the value's own scale.
  DataType type() const;
  /// Of an integer or a DECIMAL. It has no trailing zeros after the point.
  Decimal decimal() const;
  /// As TYPEOF gives it.
  std::string_view type_name() const;

 private:
  Item item_;
};

/// Starts a VARIANT of any kind but Null and Decimal. Its content is to be added next.
inline void begin_variant(ItemWriter& out, VariantKind kind) {
  out.add_tag(item_tag::kVariant + static_cast<uint8_t>(kind));
}
void add_variant_null(ItemWriter& out);
void add_variant_decimal(ItemWriter& out, Decimal value);
void add_variant_string(ItemWriter& out, std::string_view text);
/// Adds `item`, of any `type`, as a VARIANT. NULL stays NULL.
void add_as_variant(ItemWriter& out, const DataType& type, Item item);

/// Whether more than kMaxValueNesting arrays and maps enclose one another in a VARIANT. Whatever
/// puts one VARIANT inside another must refuse such a result.
bool is_nested_too_deeply(Item variant);

}  // namespace frun
