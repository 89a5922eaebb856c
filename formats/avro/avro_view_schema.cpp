#include "formats/avro/avro_view_schema.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "formats/avro/avro_schema.hpp"

namespace frun {
namespace {

std::string as_avro_name(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name.empty() || absl::ascii_isdigit(name[0]) ? '_' + name : name;
}

std::string avro_record_json(std::string_view name, std::string_view space,
                             std::string_view fields) {
  return fmt::format(R"({{"type":"record","name":"{}",{}"fields":[{}]}})", name,
                     space.empty() ? "" : fmt::format(R"("namespace":"{}",)", space), fields);
}

/// Names the records of ROW types after the outermost one, and numbers them.
class AvroTypeSpelling {
 public:
  explicit AvroTypeSpelling(std::string name) : name_(std::move(name)) {}

  /// A field of a ROW may be NULL whatever its type says.
  std::string fields(std::span<const Field> columns, bool all_nullable) {
    std::string json;
    for (const Field& column : columns) {
      if (!is_avro_name(column.name)) {
        throw AvroSchemaError(fmt::format(
            "\"{}\" is no Avro name, which has only letters, digits and _; rename it with AS",
            column.name));
      }
      const bool nullable = all_nullable || column.nullable;
      json += fmt::format(R"({}{{"name":"{}","type":{}{}}})", json.empty() ? "" : ",", column.name,
                          nullable ? or_null(column.type) : spell(column.type),
                          nullable ? R"(,"default":null)" : "");
    }
    return json;
  }

 private:
  static std::string logical(std::string_view type, std::string_view name) {
    return fmt::format(R"({{"type":"{}","logicalType":"{}"}})", type, name);
  }

  std::string or_null(const DataType& type) {
    return type.id == TypeId::Null ? spell(type) : fmt::format(R"(["null",{}])", spell(type));
  }

  std::string spell(const DataType& type) {
    switch (type.id) {
      case TypeId::Null: return R"("null")";
      case TypeId::Boolean: return R"("boolean")";
      case TypeId::TinyInt:
      case TypeId::SmallInt:
      case TypeId::Integer:
      case TypeId::UTinyInt:
      case TypeId::USmallInt: return R"("int")";
      case TypeId::BigInt:
      case TypeId::UInteger: return R"("long")";
      case TypeId::Real: return R"("float")";
      case TypeId::Double: return R"("double")";
      case TypeId::Decimal:
        return fmt::format(
            R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})",
            type.precision, type.scale);
      case TypeId::Binary:
      case TypeId::Varbinary: return R"("bytes")";
      case TypeId::Date: return logical("int", "date");
      case TypeId::Time: return logical("long", "time-micros");
      case TypeId::Timestamp:
      case TypeId::TimestampTz: return logical("long", "timestamp-micros");
      case TypeId::Uuid: return logical("string", "uuid");
      case TypeId::Array:
        return fmt::format(R"({{"type":"array","items":{}}})", or_null(type.element()));
      case TypeId::Map:
        return fmt::format(R"({{"type":"map","values":{}}})", or_null(type.value()));
      case TypeId::Row: {
        const std::string name = fmt::format("{}_row{}", name_, ++rows_);
        return avro_record_json(name, "", fields(type.fields(), true));
      }
      default: return R"("string")";
    }
  }

  std::string name_;
  size_t rows_ = 0;
};

}  // namespace

bool is_avro_name(std::string_view name) { return as_avro_name(std::string(name)) == name; }

std::string AvroViewSchema::record(std::string_view extra) const {
  const std::string own_name = as_avro_name(name);
  Schema all(columns.begin(), columns.end());
  if (!extra.empty()) all.push_back({std::string(extra), {TypeId::Varchar}, false});
  return avro_record_json(own_name, space, AvroTypeSpelling(own_name).fields(all, false));
}

std::string AvroViewSchema::envelope() const {
  return avro_record_json(
      "Envelope", (space.empty() ? "" : space + '.') + as_avro_name(name),
      fmt::format(R"({{"name":"before","type":["null",{}],"default":null}},)"
                  R"({{"name":"after","type":["null","Value"],"default":null}},)"
                  R"({{"name":"op","type":"string"}})",
                  AvroViewSchema{"Value", "", columns}.record()));
}

}  // namespace frun
