#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/debezium.hpp"

namespace frun {

/// How JSON spells the values that it has no type for.
struct JsonFlavor {
  enum class Bytes : uint8_t { Array, Base64, Base58, CHex, PgHex };

  /// Each is None where values are text.
  ConnectMeaning date;
  ConnectMeaning time;
  ConnectMeaning timestamp;
  /// If not empty, a timestamp's text has a T in the middle, and this at the end.
  std::string_view utc_suffix;
  bool quotes_decimals = false;
  /// A VARIANT is a string that holds its JSON.
  bool quotes_variants = false;
  Bytes bytes = Bytes::Array;
  /// For input: a decimal is its digits at this scale, as bytes in base64.
  std::optional<int64_t> decimal_scale;
};

/// Feldera's flavors. The first is the default.
const std::vector<std::pair<const char*, const JsonFlavor*>>& json_flavors();
const JsonFlavor& json_flavor_named(std::string_view name);

/// A flavor is applied by way of a stand-in type, which JsonReader and `append_json` handle as they
/// do any other. For reading, it has a VARIANT wherever `type` has a value that the flavor spells
/// in its own way. Nothing if there is no such value.
std::optional<DataType> json_input_type(const DataType& type, const JsonFlavor& flavor);
/// For writing, it has a number or a string there.
std::optional<DataType> json_output_type(const DataType& type, const JsonFlavor& flavor);

/// Turns items of a type into items of its stand-in, and back. Results last until the next call.
class JsonRespeller {
 public:
  /// Nothing if `item` is no `type`; `problem` then says why. A `date_format` goes before the
  /// flavor.
  std::optional<Item> read(const DataType& type, const JsonFlavor& flavor, const TimeReading& times,
                           Item item);
  const std::string& problem() const { return problem_; }

  /// Throws RunError for a value that the flavor cannot spell.
  Item write(const DataType& type, const JsonFlavor& flavor, Item item);

 private:
  template <class Leaf>
  bool convert(const DataType& type, Item item, Leaf leaf);
  bool read_leaf(const DataType& type, Item item);
  bool read_text(const DataType& type, std::string_view text);
  bool read_time_number(const DataType& type, int64_t count);
  bool read_byte_array(const DataType& type, Item variant);
  bool read_packed_decimal(const DataType& type, std::string_view base64, int64_t scale);
  bool add(const DataType& type, const SourceValue& value);
  bool refuse(const DataType& type, Item variant);
  void write_leaf(const DataType& type, Item item);

  const JsonFlavor* flavor_ = nullptr;
  const TimeReading* times_ = nullptr;
  ItemWriter out_;
  ItemWriter key_;
  std::optional<JsonReader> json_;
  std::string unescaped_;
  std::string text_;
  std::string problem_;
};

}  // namespace frun
