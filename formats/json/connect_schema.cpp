#include "formats/json/connect_schema.hpp"

#include <fmt/core.h>

#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "formats/json_tree.hpp"

namespace frun {
namespace {

/// Gathers the flavor of one column from the types within a field's schema.
class ConnectFieldFlavor {
 public:
  explicit ConnectFieldFlavor(JsonFlavor& flavor) : flavor_(flavor) {}

  void add(const JsonTree& type, bool in_struct = false, int depth = 0) {
    if (depth > kMaxValueNesting) return;
    const ConnectMeaning meaning = connect_meaning(json_string_member(type, "name"));
    if (json_string_member(type, "type") == "bytes") flavor_.bytes = JsonFlavor::Bytes::Base64;
    if (meaning.kind != Kind::None)
      return in_struct ? add_member(meaning) : add_only(meaning, type);
    for (const char* key : {"items", "values"}) {
      if (const JsonTree* inner = json_member(type, key)) add(*inner, in_struct, depth + 1);
    }
    for (const JsonTree& field : json_array_member(type, "fields")) add(field, true, depth + 1);
  }

 private:
  using Kind = ConnectMeaning::Kind;

  /// The one scalar type of the field, which holds whatever the column's type is.
  void add_only(ConnectMeaning meaning, const JsonTree& type) {
    const JsonTree* parameters = json_member(type, "parameters");
    switch (meaning.kind) {
      case Kind::Uuid: break;
      case Kind::Json: flavor_.quotes_variants = true; break;
      case Kind::VariableDecimal: flavor_.decimal_scale = 0; break;
      case Kind::Decimal:
        if (parameters == nullptr) break;
        flavor_.decimal_scale = parse_integer(json_string_member(*parameters, "scale"));
        break;
      default: flavor_.date = flavor_.time = flavor_.timestamp = meaning;
    }
  }

  /// The members of a struct share the flavor. Where they count in different units, it reads none
  /// of their numbers, and so misreads none.
  void add_member(ConnectMeaning meaning) {
    const auto agree = [&](std::optional<int64_t>& unit, ConnectMeaning& shared) {
      unit = unit.value_or(meaning.nanos_per_unit) == meaning.nanos_per_unit
                 ? meaning.nanos_per_unit
                 : -1;
      shared = unit == -1 ? ConnectMeaning() : meaning;
    };
    if (meaning.kind == Kind::Json) flavor_.quotes_variants = true;
    if (meaning.kind == Kind::Date) flavor_.date = meaning;
    if (meaning.kind == Kind::Time) agree(time_unit_, flavor_.time);
    if (meaning.kind == Kind::Instant || meaning.kind == Kind::LocalTimestamp) {
      agree(timestamp_unit_, flavor_.timestamp);
    }
  }

  JsonFlavor& flavor_;
  std::optional<int64_t> time_unit_;
  std::optional<int64_t> timestamp_unit_;
};

std::string connect_type(const DataType& type);

std::string connect_field(const DataType& type, bool optional, std::string_view name = {}) {
  return fmt::format(R"({{{}{},"optional":{}}})",
                     name.empty() ? "" : fmt::format(R"("field":{},)", json_quoted(name)),
                     connect_type(type), optional);
}

std::string connect_struct(std::span<const Field> fields, bool all_optional) {
  std::string listed;
  for (const Field& field : fields) {
    listed += (listed.empty() ? "" : ",") +
              connect_field(field.type, all_optional || field.nullable, field.name);
  }
  return fmt::format(R"("type":"struct","fields":[{}])", listed);
}

/// The members of an object that describes `type`.
std::string connect_type(const DataType& type) {
  const auto plain = [](std::string_view name) { return fmt::format(R"("type":"{}")", name); };
  const auto named = [&](std::string_view stored, std::string_view name) {
    return fmt::format(R"({},"name":"{}")", plain(stored), name);
  };
  switch (type.id) {
    case TypeId::Boolean: return plain("boolean");
    case TypeId::TinyInt: return plain("int8");
    case TypeId::SmallInt:
    case TypeId::UTinyInt: return plain("int16");
    case TypeId::Integer:
    case TypeId::USmallInt: return plain("int32");
    case TypeId::BigInt:
    case TypeId::UInteger: return plain("int64");
    case TypeId::Real: return plain("float");
    case TypeId::Double: return plain("double");
    case TypeId::Binary:
    case TypeId::Varbinary: return plain("bytes");
    case TypeId::Date: return named("int32", "org.apache.kafka.connect.data.Date");
    case TypeId::Time: return named("int32", "org.apache.kafka.connect.data.Time");
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return named("int64", "org.apache.kafka.connect.data.Timestamp");
    case TypeId::Variant: return named("string", "io.debezium.data.Json");
    case TypeId::Array:
      return fmt::format(R"("type":"array","items":{})", connect_field(type.element(), true));
    case TypeId::Map:
      return fmt::format(R"("type":"map","keys":{},"values":{})",
                         connect_field({TypeId::Varchar}, false),
                         connect_field(type.value(), true));
    case TypeId::Row: return connect_struct(type.fields(), true);
    default: return plain("string");
  }
}

}  // namespace

std::vector<JsonFlavor> flavors_in_connect_schema(std::string_view schema, const Mapping& mapping,
                                                  size_t columns, const JsonFlavor& flavor) {
  std::vector<JsonFlavor> flavors(columns, flavor);
  rapidjson::Document envelope;
  if (!parse_json_tree(schema, envelope)) return flavors;
  for (const JsonTree& part : json_array_member(envelope, "fields")) {
    if (json_string_member(part, "field") != "after") continue;
    size_t position = 0;
    for (const JsonTree& field : json_array_member(part, "fields")) {
      for (const Route& route : mapping.field(json_string_member(field, "field"), position++)) {
        ConnectFieldFlavor(flavors[route.column]).add(field);
      }
    }
  }
  return flavors;
}

std::string connect_key_schema(const Schema& key) {
  return fmt::format(R"({{{},"name":"Key"}})", connect_struct(key, false));
}

std::string connect_envelope_schema(const Schema& row) {
  return fmt::format(R"({{"type":"struct","fields":[{{"field":"before",{0},"optional":true}},)"
                     R"({{"field":"after",{0},"optional":true}},{1}],"name":"Envelope"}})",
                     connect_struct(row, false), connect_field({TypeId::Varchar}, false, "op"));
}

}  // namespace frun
