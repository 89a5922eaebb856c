#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/types.hpp"

namespace frun {

enum class KineticaBase : uint8_t { Int, Long, Float, Double, String, Bytes };

struct KineticaColumn {
  std::string name;
  KineticaBase base = KineticaBase::String;
  /// Then its Avro type is the union of `base` and null, in that order.
  bool nullable = false;
  /// In lower case, such as "timestamp" or "decimal(10,2)".
  std::vector<std::string> properties;

  /// Whether it has this property, with any arguments.
  bool has(std::string_view property) const;
  std::string_view base_name() const;
};

/// For each column's name.
using KineticaProperties = std::map<std::string, std::vector<std::string>>;

/// The columns of a Kinetica table.
struct KineticaType {
  std::vector<KineticaColumn> columns;

  /// From what the server says of a table. Throws RunError.
  static KineticaType of_definition(std::string_view avro_schema,
                                    const KineticaProperties& properties);
  /// From NiFi's `name|type|property,...`. Throws RunError.
  static KineticaType of_schema_string(std::string_view text);
  /// The type that holds a view's rows. `key` becomes its primary key, if Kinetica allows that.
  static KineticaType of_view(const Schema& schema, std::span<const size_t> key);

  /// The Avro schema of its records.
  std::string definition() const;
  KineticaProperties properties() const;
  std::vector<std::string> names() const;
  /// In ascending order; empty without one.
  std::vector<size_t> primary_key() const;
};

}  // namespace frun
