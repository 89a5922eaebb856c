#pragma once

#include <string_view>

#include "formats/json/json_decoder.hpp"
#include "formats/json/json_rows.hpp"

namespace frun {

/// Reads the records of one chunk in the forms Debezium and Weighted, whose rows lie beside other
/// members. Each function is given an object, and gives false, having done nothing, if it is no
/// JSON.
class JsonEventReader {
 public:
  JsonEventReader(const JsonReading& reading, RecordWriter& writer, JsonValueReader& values,
                  JsonRowReader& rows)
      : reading_(reading), writer_(writer), values_(values), rows_(rows) {}

  bool read_debezium(std::string_view record);
  bool read_weighted(std::string_view record);
  /// A RecordWriter::ReadKey, for an object or a string, perhaps as Kafka Connect's "payload".
  bool read_key(std::string_view key);

 private:
  /// The values of some members of `object`, as written; empty for those that are absent.
  template <size_t kCount>
  std::optional<std::array<std::string_view, kCount>> pick(std::string_view object,
                                                           const char* const (&keys)[kCount]);
  void use_schema(std::string_view schema);

  const JsonReading& reading_;
  RecordWriter& writer_;
  JsonValueReader& values_;
  JsonRowReader& rows_;
  /// The Connect schema that `values_` follows.
  std::string_view schema_;
};

}  // namespace frun
