#include "transports/datagen/listed_value.hpp"

#include <fmt/core.h>

#include "core/data/json_reader.hpp"
#include "core/data/text.hpp"
#include "core/data/variant.hpp"
#include "transports/datagen/field_settings.hpp"

namespace frun {
namespace {

void add_listed_array(ItemWriter& out, const DataType& element, const ConfigNode& node) {
  out.begin_list();
  for (const ConfigNode& item : node.as_list()) add_listed_value(out, {.type = element}, item);
  out.end_list();
}

void add_listed_map(ItemWriter& out, const DataType& key, const DataType& value,
                    const ConfigNode& node) {
  const size_t start = out.begin_list();
  for (const ConfigEntry& entry : node.as_map()) {
    if (key.id == TypeId::Variant) {
      add_variant_string(out, entry.key);
    } else {
      add_listed_value(
          out, {.type = key},
          {.kind = ConfigNode::Kind::Scalar, .text = entry.key, .span = entry.key_span});
    }
    add_listed_value(out, {.type = value}, entry.value);
  }
  out.end_map(start);
}

void add_listed_row(ItemWriter& out, std::span<const Field> fields, const ConfigNode& node) {
  const ConfigNode absent{.span = node.span};
  std::vector<const ConfigNode*> values(fields.size(), &absent);
  for (const ConfigEntry& entry : node.as_map()) {
    values[find_named_field(fields, entry.key, entry.key_span)] = &entry.value;
  }
  out.begin_list();
  for (size_t i = 0; i < fields.size(); ++i) add_listed_value(out, fields[i], *values[i]);
  out.end_list();
}

void add_listed_variant(ItemWriter& out, const ConfigNode& node) {
  if (node.is_null()) return add_variant_null(out);
  if (node.is_list()) {
    begin_variant(out, VariantKind::Array);
    return add_listed_array(out, kVariantType, node);
  }
  if (node.is_map()) {
    begin_variant(out, VariantKind::Map);
    return add_listed_map(out, kVariantType, kVariantType, node);
  }
  // Only a scalar without quotes can be a number or a boolean.
  JsonReader json;
  const bool is_bare = node.span.text() == node.text;
  const std::optional<Item> item = is_bare ? json.read(kVariantType, node.text) : std::nullopt;
  item ? out.add(*item) : add_variant_string(out, node.text);
}

void add_listed_bytes(ItemWriter& out, const ConfigNode& node) {
  std::string bytes;
  for (const ConfigNode& item : node.items) bytes += static_cast<char>(item.as_integer(0, 255));
  out.add_string(bytes);
}

}  // namespace

void add_listed_value(ItemWriter& out, const Field& field, const ConfigNode& node) {
  const DataType& type = field.type;
  if (type.id == TypeId::Variant) return add_listed_variant(out, node);
  if (node.is_null()) {
    if (field.nullable) return out.add_null();
    throw DiagnosticError(node.span, fmt::format("\"{}\" is NOT NULL", field.name),
                          "give it a value");
  }
  if (type.id == TypeId::Array) return add_listed_array(out, type.element(), node);
  if (type.id == TypeId::Map) return add_listed_map(out, type.key(), type.value(), node);
  if (type.id == TypeId::Row) return add_listed_row(out, type.fields(), node);
  if (type.is_binary() && node.is_list()) return add_listed_bytes(out, node);
  const std::optional<Value> value = node.is_scalar() ? parse_value(type, node.text) : std::nullopt;
  if (!value) node.fail(fmt::format("a value of type {}", type.to_string()));
  out.add(type, *value);
}

}  // namespace frun
