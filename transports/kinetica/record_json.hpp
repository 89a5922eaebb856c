#pragma once

#include <string>
#include <vector>

#include "core/data/json_reader.hpp"
#include "transports/kinetica/kinetica_type.hpp"
#include "transports/kinetica/kinetica_wire.hpp"

namespace frun {

/// Appends `bytes` as a JSON array of numbers.
void append_json_bytes(std::string& out, std::string_view bytes);

/// Writes Kinetica's binary records as JSON objects. Equal rows give equal text.
class KineticaJson {
 public:
  /// Where a value has two forms, it takes the one that its column in `table` reads.
  KineticaJson(const KineticaType& type, const Schema& table);

  /// One line, without its line break, that is valid until the next call. kChunkPadding readable
  /// bytes must follow `record`. Throws KineticaWireError.
  std::string_view convert(std::string_view record);
  /// The text of that row's primary key; empty without one.
  std::string_view key() const { return key_; }

 private:
  enum class Form : uint8_t { Integer, Boolean, Timestamp, Float, Double, Text, Json, Bytes };
  struct Member {
    /// From the comma or brace before its name to the colon.
    std::string opening;
    Form form;
    bool nullable;
    bool is_key;
  };

  static Form form_of(const KineticaColumn& column, const DataType& wanted);
  void add_value(Form form, KineticaReader& in);
  void add_text(std::string_view text);
  void add_json(std::string_view text);

  std::vector<Member> members_;
  JsonReader checker_;
  std::string line_;
  std::string key_;
};

}  // namespace frun
