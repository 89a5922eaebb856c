#include "transports/kinetica/kinetica_type.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/connector/config.hpp"
#include "core/data/error.hpp"
#include "core/data/json_writer.hpp"

namespace frun {
namespace {

constexpr auto kKineticaBaseNames =
    std::to_array<std::string_view>({"int", "long", "float", "double", "string", "bytes"});
constexpr int kMaxKineticaPrecision = 27;
constexpr int kMaxKineticaScale = 18;

KineticaBase kinetica_base(const std::string& name, std::string_view column) {
  const std::string lower = absl::AsciiStrToLower(name);
  const auto* found = std::ranges::find(kKineticaBaseNames, lower == "integer" ? "int" : lower);
  if (found == kKineticaBaseNames.end()) {
    throw RunError(fmt::format(
        R"(column "{}" has the type "{}", which is not int, long, float, double, string or bytes)",
        column, name));
  }
  return static_cast<KineticaBase>(found - kKineticaBaseNames.begin());
}

/// The trimmed pieces between those separators that stand outside parentheses.
std::vector<std::string> split_outside_parentheses(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  int depth = 0;
  for (const char c : text) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == separator && depth == 0) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  if (depth != 0) throw RunError("its parentheses do not match");
  for (std::string& piece : pieces) absl::StripAsciiWhitespace(&piece);
  return pieces;
}

KineticaColumn kinetica_column_of_entry(std::string_view entry) {
  const std::vector<std::string> parts = split_outside_parentheses(entry, '|');
  KineticaColumn column{.name = parts[0]};
  if (column.name.empty()) throw RunError("an entry has no name");
  if (parts.size() > 1) column.base = kinetica_base(parts[1], column.name);
  for (size_t i = 2; i < parts.size(); ++i) {
    // The expression of a default keeps its case.
    const size_t arguments = absl::AsciiStrToLower(parts[i]).starts_with("default(")
                                 ? parts[i].find('(')
                                 : parts[i].size();
    const std::string property =
        absl::AsciiStrToLower(parts[i].substr(0, arguments)) + parts[i].substr(arguments);
    if (property.empty()) continue;
    column.properties.push_back(property.starts_with("$primary_key") ? "primary_key" : property);
  }
  column.nullable = column.has("nullable");
  if (column.nullable && column.has("primary_key")) {
    throw RunError(fmt::format(R"(column "{}" is both primary_key and nullable)", column.name));
  }
  return column;
}

KineticaColumn kinetica_column_of_field(const Field& field) {
  const auto column = [&](KineticaBase base, const std::string& property = {}) {
    return KineticaColumn{field.name, base, field.nullable,
                          std::vector<std::string>(property.empty() ? 0 : 1, property)};
  };
  using enum KineticaBase;
  const DataType& type = field.type;
  if (type.is_binary()) return column(Bytes);
  if (type.is_nested()) return column(String, "json");
  if (type.is_timestamp()) return column(Long, "timestamp");
  switch (type.id) {
    case TypeId::Boolean: return column(Int, "boolean");
    case TypeId::TinyInt: return column(Int, "int8");
    case TypeId::UTinyInt:
    case TypeId::SmallInt: return column(Int, "int16");
    case TypeId::USmallInt:
    case TypeId::Integer: return column(Int);
    case TypeId::UInteger:
    case TypeId::BigInt: return column(Long);
    case TypeId::UBigInt: return column(String, "ulong");
    case TypeId::Real: return column(Float);
    case TypeId::Double: return column(Double);
    case TypeId::Date: return column(String, "date");
    case TypeId::Time: return column(String, "time");
    case TypeId::Uuid: return column(String, "uuid");
    case TypeId::Decimal: {
      if (type.scale > kMaxKineticaScale) return column(String);
      // Sums are wider than Kinetica's decimals. The server refuses a value that is.
      const int precision = std::min(type.precision, kMaxKineticaPrecision);
      return column(String, fmt::format("decimal({},{})", precision, type.scale));
    }
    default: return column(String);
  }
}

KineticaColumn kinetica_column_of_avro(const ConfigNode& field) {
  const ConfigEntry* name = field.find("name");
  const ConfigEntry* type = field.find("type");
  if (name == nullptr || type == nullptr) field.fail("a name and a type");
  const std::vector<ConfigNode>& branches = type->value.items;
  const bool nullable = branches.size() == 2 && branches[1].text == "null";
  const ConfigNode& base = nullable ? branches[0] : type->value;
  return {name->value.as_string(), kinetica_base(base.as_string(), name->value.text), nullable};
}

}  // namespace

bool KineticaColumn::has(std::string_view property) const {
  return std::ranges::any_of(
      properties, [&](std::string_view own) { return own.substr(0, own.find('(')) == property; });
}

std::string_view KineticaColumn::base_name() const {
  return kKineticaBaseNames[static_cast<size_t>(base)];
}

KineticaType KineticaType::of_definition(std::string_view avro_schema,
                                         const KineticaProperties& properties) {
  KineticaType type;
  try {
    const ConfigNode record = parse_json_config(std::string(avro_schema));
    const ConfigEntry* fields = record.find("fields");
    if (fields == nullptr || fields->value.as_list().empty()) record.fail("a record with fields");
    for (const ConfigNode& field : fields->value.items) {
      KineticaColumn& column = type.columns.emplace_back(kinetica_column_of_avro(field));
      const auto found = properties.find(column.name);
      if (found == properties.end()) continue;
      for (const std::string& property : found->second) {
        column.properties.push_back(absl::AsciiStrToLower(property));
      }
    }
  } catch (const DiagnosticError& error) {
    throw RunError("cannot use the table's type: " + error.diagnostics().front().message);
  }
  return type;
}

KineticaType KineticaType::of_schema_string(std::string_view text) {
  KineticaType type;
  std::set<std::string> names;
  for (const std::string& entry : split_outside_parentheses(text, ',')) {
    const KineticaColumn& column = type.columns.emplace_back(kinetica_column_of_entry(entry));
    if (!names.insert(column.name).second) {
      throw RunError(fmt::format(R"(column "{}" is listed twice)", column.name));
    }
  }
  return type;
}

KineticaType KineticaType::of_view(const Schema& schema, std::span<const size_t> key) {
  KineticaType type;
  for (const Field& field : schema) type.columns.push_back(kinetica_column_of_field(field));
  const auto can_be_key = [&](size_t column) {
    const Field& field = schema[column];
    return !field.nullable && !field.type.is_nested() && !field.type.is_binary();
  };
  if (!std::ranges::all_of(key, can_be_key)) return type;
  for (const size_t column : key) type.columns[column].properties.emplace_back("primary_key");
  return type;
}

std::string KineticaType::definition() const {
  std::string fields;
  for (const KineticaColumn& column : columns) {
    const std::string base = json_quoted(column.base_name());
    fields += fmt::format(R"({}{{"name":{},"type":{}}})", fields.empty() ? "" : ",",
                          json_quoted(column.name),
                          column.nullable ? fmt::format(R"([{},"null"])", base) : base);
  }
  return fmt::format(R"({{"type":"record","name":"type_name","fields":[{}]}})", fields);
}

KineticaProperties KineticaType::properties() const {
  KineticaProperties all;
  for (const KineticaColumn& column : columns) {
    if (!column.properties.empty()) all[column.name] = column.properties;
    if (column.nullable && !column.has("nullable")) all[column.name].emplace_back("nullable");
  }
  return all;
}

std::vector<std::string> KineticaType::names() const {
  std::vector<std::string> names;
  for (const KineticaColumn& column : columns) names.push_back(column.name);
  return names;
}

std::vector<size_t> KineticaType::primary_key() const {
  std::vector<size_t> key;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].has("primary_key")) key.push_back(i);
  }
  return key;
}

}  // namespace frun
